#include "runtime/core/ordering.h"

#include "runtime/core/stream.h"

namespace memreel::runtime {
namespace {

constexpr unsigned kArenaBits = 26; // the C library gives each thread heaps of this size
constexpr unsigned kSpins = 64;
constexpr unsigned kYields = 256;
constexpr unsigned kNaps = 2000;
constexpr int64_t kPatienceNanoseconds = 2'000'000'000;
constexpr long kNapNanoseconds = 1'000'000;

format::Stripe &stripeOf(uint64_t key) {
  return process.session->stripes[(key * 0x9e3779b97f4a7c15 >> 32) % format::kStripes];
}

void raise(format::Stripe &stripe, uint64_t stamp) {
  uint64_t seen = stripe.stamp.load(std::memory_order_relaxed);
  while (seen < stamp && !stripe.stamp.compare_exchange_weak(seen, stamp)) {
  }
}

uint64_t passThrough(Thread &thread, format::Stripe &stripe) {
  if (const uint64_t own = thread.stamp(); stripe.stamp.load(std::memory_order_acquire) > own || own == 0)
    takeStamp(thread);
  const uint64_t stamp = thread.stamp();
  raise(stripe, stamp);
  return stamp;
}

int64_t nanosecondsNow() {
  timespec now{};
  systemCall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

/// Returns false if the lock is this thread's already, because a signal came between the two hooks. A holder that
/// was killed or stopped there loses the lock after two seconds.
bool lock(format::Stripe &stripe, uint32_t self) {
  uint32_t waitingFor = 0;
  int64_t nappingSince = 0;
  for (unsigned tries = 0;; ++tries) {
    uint32_t holder = stripe.holder.load(std::memory_order_relaxed);
    if (holder == self)
      return false;
    if (holder != waitingFor && tries > kSpins + kYields)
      tries = kSpins + kYields;
    waitingFor = holder;
    if (tries == kSpins + kYields)
      nappingSince = nanosecondsNow();
    // Signals cut naps short, and the clock runs on while a debugger holds every thread.
    const bool available =
        holder == 0 || (tries > kSpins + kYields + kNaps && nanosecondsNow() - nappingSince > kPatienceNanoseconds);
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
  thread.loggedStamp = newStamp();
  put(payload, thread.loggedStamp - before);
}

uint64_t orderByArena(Thread &thread, uint64_t address) {
  return thread.sharedSlot ? passThrough(thread, stripeOf(address >> kArenaBits)) : thread.stamp();
}

void resumeAtStamp(Thread &interrupted, uint64_t stamp) {
  interrupted.stampAfterHandler = stamp;
  // The atomic operation that it holds the lock for may be yet to come.
  if (interrupted.heldStripe)
    raise(*interrupted.heldStripe, stamp);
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
  std::atomic_signal_fence(std::memory_order_seq_cst);
  passThrough(thread, stripe);
}

MEMREEL_EXPORT MEMREEL_PRESERVING void __memreel_atomic_end() { releaseStripe(runningThread()); }

} // namespace memreel::runtime
