// Which threads and code of two runs stand for each other.
#pragma once

#include "query/diff/diff.h"

namespace memreel::query {

/// Either may be null.
using StreamPair = std::array<const Stream *, 2>;

/// In the order of their processes. Throws Error if the traces are not of one program, or lack their starts.
std::vector<StreamPair> pairStreams(const Trace &one, const Trace &other);
/// The difference for a pair that lacks a stream.
Difference lackOfThread(Runs runs, StreamPair streams);

/// False if a function that both ran was compiled to other code.
bool areOneBuild(const Trace &one, const Trace &other);
/// For the functions that both processes ran: each linked constant, as it was in one and in the other.
std::vector<std::array<uint64_t, 2>> pairLinkedConstants(Runs runs, std::array<uint32_t, 2> processes);

bool isSameLocation(const SourceLocation &one, const SourceLocation &other);

/// Remembers which things of one run were found equal to which of the other.
class PairCache {
public:
  template <class Compare>
  bool areEqual(const void *one, const void *other, Compare compare) {
    auto &known = pairs_[reinterpret_cast<uintptr_t>(one) / 8 % pairs_.size()];
    if (known[0] == one && known[1] == other)
      return true;
    if (!compare())
      return false;
    known = {one, other};
    return true;
  }

private:
  std::array<std::array<const void *, 2>, 4096> pairs_{};
};

} // namespace memreel::query
