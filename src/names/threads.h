// Whose stack or thread-local storage an address may lie in. It goes by the thread pointers, and needs no replay.
#pragma once

#include "replay/contents.h"
#include "scan/instant.h"

namespace memreel::names {

/// Any thread may use it.
class ThreadMemory {
public:
  struct Owner {
    uint64_t threadPointer;
    const Stream *stream;
    scan::Instant start;
  };

  explicit ThreadMemory(const Trace::Contents &contents);

  /// The streams of the thread whose stack may hold the address at an instant: its own, and its signal handlers'. The C
  /// library gives the stack of a thread that has ended to a new one, so it is the last that has begun there.
  std::vector<uint32_t> stackOwners(uint32_t process, uint64_t address, scan::Instant now) const;
  /// The threads whose thread pointers lie nearest to the address, above and below, by the same rule. Either may be
  /// null.
  std::array<const Owner *, 2> nearestThreads(uint32_t process, uint64_t address, scan::Instant now) const;
  /// The first thread's stack lies above all thread pointers.
  bool isAboveAll(uint32_t process, uint64_t address) const;

private:
  struct OfProcess {
    std::vector<Owner> owners;         // by thread pointer, and then by when they began
    std::vector<uint32_t> firstThread; // the streams that run on the stack which the process started with
  };

  std::unordered_map<uint32_t, OfProcess> processes_;
  std::unordered_map<uint32_t, std::vector<uint32_t>> streamsByThread_;
};

} // namespace memreel::names
