// Stamps, by which a reader merges streams.
//
// A stamp starts a run of one stream's ticks, and runs are read in the order of their stamps. A thread that may have
// acquired something takes a stamp afterwards, unless its own is the newest already. Whatever was released to it was
// done in a run that started earlier, so the order respects happens-before, and releasing needs no stamp.
#pragma once

#include "runtime/core/process.h"
#include "runtime/core/thread.h"

namespace memreel::runtime {

inline uint64_t newStamp() { return ++process.session->lastStamp; }

/// Starts a new run at `tick`, from which on nothing has been logged.
void takeStampAt(Thread &thread, uint64_t tick);
/// Only between segments.
inline void takeStamp(Thread &thread) { takeStampAt(thread, thread.slot().progress); }

/// After anything that may have synchronised with any other thread or process.
inline void acquireAll(Thread &thread) {
  if (thread.sharedSlot && process.session->lastStamp.load(std::memory_order_acquire) != thread.stamp())
    takeStamp(thread);
}

inline format::Stripe &stripeOf(uint64_t key) {
  return process.session->stripes[support::hashToBits(key, 32) % format::kStripes];
}

inline void raiseStamp(std::atomic<uint64_t> &shared, uint64_t stamp) {
  uint64_t seen = shared.load(std::memory_order_relaxed);
  while (seen < stamp && !shared.compare_exchange_weak(seen, stamp)) {
  }
}

/// Orders this thread after all earlier ones that passed through one of a stripe's stamps. Returns the stamp that later
/// ones follow.
inline uint64_t passThrough(Thread &thread, std::atomic<uint64_t> &shared) {
  const uint64_t own = thread.stamp();
  const uint64_t seen = shared.load(std::memory_order_acquire);
  if (seen == own && own != 0) [[likely]]
    return own;
  if (seen > own || own == 0)
    takeStamp(thread);
  const uint64_t stamp = thread.stamp();
  raiseStamp(shared, stamp);
  return stamp;
}

/// Orders this thread after every earlier one that passed here for the same heap arena, at no cost to other threads.
/// Returns the stamp that later ones will follow, which a signal may since have left behind.
inline uint64_t orderByArena(Thread &thread, uint64_t address) {
  constexpr unsigned kArenaBits = 26; // the C library gives each thread heaps of this size
  return thread.sharedSlot ? passThrough(thread, stripeOf(address >> kArenaBits).arenaStamp) : thread.stamp();
}

/// Has the stream go on with this stamp, once the handler that interrupted it returns.
void resumeAtStamp(Thread &interrupted, uint64_t stamp);

} // namespace memreel::runtime
