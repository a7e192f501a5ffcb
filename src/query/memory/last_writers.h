// The answer of `memreel who`: for each byte of a location, the write that last stored it.
#pragma once

#include "query/memory/unseen_writes.h"
#include "scan/filter.h"

namespace memreel::query {

/// An access, with the calls that led to it.
struct AccessWithStack {
  SharedAccess access; // null if there is none
  CallStack stack{};
};

/// Bytes of the location, side by side, whose last write is one and the same.
struct LastWrite {
  Span span;
  AccessWithStack write;
  names::Place target; // all that the write covered, if that is more than the location
  std::vector<uint8_t> before;
  std::vector<bool> sawBefore;
  bool precedesObject = false; // it went to whatever had these bytes earlier
  bool followsRelease = false;
  std::vector<AccessWithStack> racingWrites; // racing writes, any of which may have come last instead
  AccessWithStack loser;                     // a racing write that `decidedBy` rules out
  AccessWithStack decidedBy;
  AccessWithStack racedEarlier; // another thread's write that came first, though nothing ordered the two
};

struct UntracedChange {
  Span span;
  AccessWithStack after;
  AccessWithStack seenBy;
  std::vector<UntracedCall> calls{}; // that may have made it
  std::vector<AccessWithStack>
      racingWrites; // writes of the new value that explain it, if their threads did not synchronise
};

struct LastWriters {
  Span span;             // what was looked at: the location, or of a huge one the part that was written last
  bool isShared = false; // between processes
  MemoryState contents;
  std::vector<LastWrite> writes; // the latest first
  size_t moreWrites = 0;         // that `top` left out
  std::vector<UntracedChange> changes;
  size_t moreChanges = 0;
  std::vector<Span> unwritten;
  /// Those since the last write. Their bytes are those that no load has shown since.
  std::vector<UntracedCall> calls;
  /// The answer is as of this write, which the filters chose or which last changed a bit-field.
  std::optional<Position> narrowedTo;
  uint64_t writesToOtherBits = 0; // since then
};

struct LastWriterOptions {
  const scan::FilterOptions &filters; // `from` and `to` are not looked at
  Instant from;
  size_t top;
  unsigned jobs;
};

LastWriters findLastWriters(const names::Names &names, Memory &memory, const Location &location,
                            const LastWriterOptions &options);

} // namespace memreel::query
