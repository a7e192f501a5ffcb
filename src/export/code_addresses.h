// Made-up instruction addresses for the formats that need them, since a trace has sites and no machine code.
#pragma once

#include "replay/contents.h"

namespace memreel::exporting {

/// The sites of the functions that ran lie one after another, so they are the same in every export of a trace.
class CodeAddresses {
public:
  static constexpr uint64_t kInstructionBytes = 4;

  explicit CodeAddresses(const Trace &trace) {
    uint64_t next = kFirst;
    trace.contents().forEachFunctionCode([&](const replay::FunctionCode &code) {
      for (const replay::ReplaySite &site : code.sites) {
        addresses_.resize(std::max<size_t>(addresses_.size(), site.id + 1));
        addresses_[site.id] = std::exchange(next, next + kInstructionBytes);
      }
    });
  }

  uint64_t of(const Site &site) const { return addresses_[replay::replaySite(site).id]; }

private:
  static constexpr uint64_t kFirst = 0x400000;
  std::vector<uint64_t> addresses_; // by the id of a site
};

} // namespace memreel::exporting
