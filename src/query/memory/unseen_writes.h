// The calls of untraced code that may have written to an object without a recorded write: those that were given a
// pointer into it and have no model, and those whose model says that they may have changed some of its bytes.
#pragma once

#include "query/location.h"

namespace memreel::query {

struct UntracedCall {
  Instant start;
  Instant end;                              // it may have called traced code in between
  std::string_view callee;                  // empty for a call through a pointer
  const SourceLocation *location = nullptr; // the user's own line, if that was found
  uint32_t thread = 0;
  std::vector<Span> bytes; // that it may have changed

  /// Such as "inflate (unpack.c:12, at 1:40)".
  std::string describe() const;
};

/// Those that may have changed the place's bytes in [from, before), the latest first. Of a line's calls it gives the
/// last.
std::vector<UntracedCall> findUntracedCalls(Memory &memory, const names::Place &place, Instant from, Instant before);

/// The same since `from`, each with only the bytes that no access in `state` has shown since. That may leave it none.
std::vector<UntracedCall> findUntracedCalls(Memory &memory, const names::Place &place, const MemoryState &state,
                                            Instant from, Instant before);

} // namespace memreel::query
