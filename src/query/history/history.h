// All that happened to a location, in order.
#pragma once

#include "query/find/value_pattern.h"
#include "query/location.h"
#include "scan/reader.h"

namespace memreel::query {

struct HistoryOptions {
  Instant from = kStart;
  Instant before = kEnd;
  const scan::FilterOptions *filters = nullptr; // `from` and `to` are not looked at
  const ValuePattern *value = nullptr;          // only accesses that leave it there, or have it in part of an aggregate
};

struct HistoryEntry {
  const Access &access;
  const scan::Reader &reader; // which stands at the access
  uint64_t shift;             // added to its address, it gives the location's, if it used another mapping
  Span part;                  // of the location, that the access covers
  bool changesBits;           // of the location: they were unseen, or had another value
  bool contradictsLast;       // a load that disagrees with the access before it
};

/// Each returns whether to go on.
struct HistoryVisitor {
  std::function<bool(const HistoryEntry &)> access;
  std::function<bool(const scan::HeapChange &)> heap; // may be empty
};

/// A name counts only while its bytes are its own. Returns a sentence for each gap in the trace that matters.
std::vector<std::string> scanHistory(Memory &memory, const Location &location, const HistoryOptions &options,
                                     const HistoryVisitor &visitor);

} // namespace memreel::query
