#include "runtime/core/ordering.h"

#include "runtime/core/stream.h"

namespace memreel::runtime {

void takeStampAt(Thread &thread, uint64_t tick) {
  // Make room first: a buffer notes the stamp that it starts with.
  uint8_t *payload = logKey(thread, tick, format::shortCodeByte(format::EventCode::Stamp, 1), 8, 8);
  const uint64_t before = thread.loggedStamp;
  thread.loggedStamp = newStamp();
  put(payload, thread.loggedStamp - before);
}

void resumeAtStamp(Thread &interrupted, uint64_t stamp) {
  interrupted.stampAfterHandler = stamp;
  // The atomic operation that it holds the lock for may be yet to come.
  if (interrupted.heldStripe)
    raiseStamp(interrupted.heldStripe->stamp, stamp);
}

} // namespace memreel::runtime
