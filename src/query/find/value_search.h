// The answer of `memreel find`: the accesses that read or wrote a value.
#pragma once

#include "names/names.h"
#include "query/find/value_pattern.h"
#include "scan/scan.h"

namespace memreel::query {

struct Match {
  const Access &access;
  const scan::Reader &reader; // which stands at the access
  names::Place place;         // of the value, which may be part of the access, or text that several accesses made
  std::span<const uint8_t> bytes;
};

/// Calls `visit` for each match among the accesses that `options` choose, in order, until it returns false. With a
/// `width`, a number counts only in that many bytes. Returns a sentence for each epoch that did not replay.
std::vector<std::string> findValue(const names::Names &names, scan::ScanOptions options, const ValuePattern &pattern,
                                   uint64_t width, const std::function<bool(const Match &)> &visit);

} // namespace memreel::query
