#include "runtime/core/ordering.h"

#include "runtime/core/stream.h"

namespace memreel::runtime {
namespace {

constexpr unsigned kArenaBits = 26; // the C library gives each thread heaps of this size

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
    raiseStripe(*interrupted.heldStripe, stamp);
}

} // namespace memreel::runtime
