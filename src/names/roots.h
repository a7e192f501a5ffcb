// The variable or block with which a LOCATION starts.
#pragma once

#include "names/search.h"

namespace memreel::names {

/// Its functions throw Error, with what to try instead.
class Roots {
public:
  /// `pid` and `thread` may be zero.
  Roots(Names::Parts &parts, const When &at, uint32_t pid, uint32_t thread);

  /// For a bare address.
  uint32_t defaultProcess() const;
  /// Takes the name from the front of `text`, which is the end of the LOCATION `whole`.
  Instance take(std::string_view &text, std::string_view whole);

private:
  const Variable &takeVariable(std::string_view &text, std::string_view whole) const;
  [[noreturn]] void refuseUnknown(std::string_view text) const;
  Instance takeBlock(std::string_view &text);
  Instance staticInstance(const Variable &variable, uint32_t process) const;
  const Stream &threadFor(const Variable &variable, uint32_t process) const;
  /// Those of the processes in question that are, or were forked from, one of `owners`. The likeliest come first.
  std::vector<const Process *> processesWith(const std::vector<uint32_t> &owners) const;
  uint32_t processFor(const Variable &variable) const;

  Names::Parts &parts_;
  const Trace &trace_;
  const When &at_;
  uint32_t thread_;
  uint32_t current_ = 0; // the process of the position
  std::vector<const Process *> processes_;
};

} // namespace memreel::names
