#include "runtime/core/ordering.h"

#include "runtime/core/stream.h"

namespace memreel::runtime {
namespace {

constexpr unsigned kArenaBits = 26; // the C library gives each thread heaps of this size

void raise(format::Stripe &stripe, uint64_t stamp) {
  uint64_t seen = stripe.stamp.load(std::memory_order_relaxed);
  while (seen < stamp && !stripe.stamp.compare_exchange_weak(seen, stamp)) {
  }
}

} // namespace

format::Stripe &stripeOf(uint64_t key) {
  return process.session->stripes[(key * 0x9e3779b97f4a7c15 >> 32) % format::kStripes];
}

uint64_t passThrough(Thread &thread, format::Stripe &stripe) {
  if (const uint64_t own = thread.stamp(); stripe.stamp.load(std::memory_order_acquire) > own || own == 0)
    takeStamp(thread);
  const uint64_t stamp = thread.stamp();
  raise(stripe, stamp);
  return stamp;
}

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

} // namespace memreel::runtime
