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

/// Starts a new run. Only between segments.
void takeStamp(Thread &thread);

/// After anything that may have synchronised with any other thread or process.
inline void acquireAll(Thread &thread) {
  if (thread.sharedSlot && process.session->lastStamp.load(std::memory_order_acquire) != thread.stamp())
    takeStamp(thread);
}

format::Stripe &stripeOf(uint64_t key);

/// Orders this thread after every earlier one that passed through the stripe. Returns the stamp that later ones follow.
uint64_t passThrough(Thread &thread, format::Stripe &stripe);

/// Orders this thread after every earlier one that passed here for the same heap arena, at no cost to other threads.
/// Returns the stamp that later ones will follow, which a signal may since have left behind.
uint64_t orderByArena(Thread &thread, uint64_t address);

/// Has the stream go on with this stamp, once the handler that interrupted it returns.
void resumeAtStamp(Thread &interrupted, uint64_t stamp);

} // namespace memreel::runtime
