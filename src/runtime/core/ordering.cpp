#include "runtime/core/ordering.h"

#include "runtime/core/stream.h"

namespace memreel::runtime {
namespace {

constexpr unsigned kArenaBits = 26; // the C library gives each thread heaps of this size
constexpr unsigned kSpins = 64;
constexpr unsigned kYields = 256;
constexpr unsigned kNaps = 2000;
constexpr long kNapNanoseconds = 1'000'000;

format::Stripe &stripeOf(uint64_t key) {
  return process.session->stripes[(key * 0x9e3779b97f4a7c15 >> 32) % format::kStripes];
}

void passThrough(Thread &thread, format::Stripe &stripe) {
  uint64_t seen = stripe.stamp.load(std::memory_order_acquire);
  if (seen > thread.stamp || thread.stamp == 0)
    takeStamp(thread);
  while (seen < thread.stamp && !stripe.stamp.compare_exchange_weak(seen, thread.stamp)) {
  }
}

/// Returns false if the lock is this thread's already, because a signal came between the two hooks. A holder that
/// was killed or stopped there loses the lock after two seconds.
bool lock(format::Stripe &stripe, uint32_t self) {
  uint32_t waitingFor = 0;
  for (unsigned tries = 0;; ++tries) {
    uint32_t holder = stripe.holder.load(std::memory_order_relaxed);
    if (holder == self)
      return false;
    if (holder != waitingFor && tries > kSpins + kYields)
      tries = kSpins + kYields;
    waitingFor = holder;
    const bool available = holder == 0 || tries > kSpins + kYields + kNaps;
    if (available && stripe.holder.compare_exchange_weak(holder, self, std::memory_order_acquire))
      return true;
    if (tries >= kSpins + kYields)
      waitWhile(stripe.holder, holder, kNapNanoseconds);
    else if (tries >= kSpins)
      systemCall(SYS_sched_yield);
  }
}

} // namespace

void takeStamp(Thread &thread) {
  // Make room first: a buffer notes the stamp that it starts with.
  uint8_t *payload = logEvent(thread, format::EventCode::Stamp, sizeof(uint64_t));
  const uint64_t before = thread.loggedStamp;
  thread.stamp = thread.loggedStamp = newStamp();
  put(payload, thread.loggedStamp - before);
}

void orderByArena(Thread &thread, uint64_t address) {
  if (thread.sharedSlot)
    passThrough(thread, stripeOf(address >> kArenaBits));
}

// The lock makes an atomic operation and its place in the order one step.

MEMREEL_EXPORT MEMREEL_PRESERVING void __memreel_atomic_begin(uint64_t address) {
  Thread &thread = runningThread();
  if (!thread.inEpoch)
    return;
  // Waiting for a buffer with the lock held would stall other threads.
  format::StreamSlot &slot = thread.slot();
  if (slot.payloadCursor + 16 > slot.keyCursor)
    switchBuffer(thread, slot.progress);
  format::Stripe &stripe = stripeOf(address / 16);
  if (lock(stripe, thread.id))
    thread.heldStripe = &stripe;
  passThrough(thread, stripe);
}

MEMREEL_EXPORT MEMREEL_PRESERVING void __memreel_atomic_end() { releaseStripe(runningThread()); }

} // namespace memreel::runtime
