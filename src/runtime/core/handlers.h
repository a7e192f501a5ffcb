// A signal handler runs on a stream of its own, since the code that it interrupts has its progress in a register.
#pragma once

#include "runtime/core/thread.h"

namespace memreel::runtime {

/// Lives on the stack for as long as a handler runs. A handler that leaves by a jump never calls `end`.
class Interruption {
public:
  /// `stackPointer` is the interrupted code's. `fault` has no signal unless that code caused it.
  Interruption(uint64_t stackPointer, StackRange handlerStack, const format::Stop &fault);

  /// `diverted`: the handler has changed where the interrupted code goes on.
  void end(uint32_t signal, bool diverted);

private:
  void restoreInForkedChild();
  void resumeInterrupted(bool diverted);

  format::StreamSlot *state_ = __memreel_state_v2;
  Thread *interrupted_ = nullptr; // null if the runtime itself was interrupted
  uint64_t releases_;
  uint32_t process_;
  uint64_t tick_;
  uint64_t top_;
  Thread *handler_ = nullptr; // null if the handler is not recorded
  uint64_t handlerTick_;
};

/// The thread has turned up at `stackAddress`. If a jump out of handlers took it there, the streams that they
/// interrupted end, and the running one takes their place.
void leaveHandlersOutside(Thread &thread, uint64_t stackAddress);

/// Call where a jump lands. If it left the middle of a segment, as after an asynchronous cancellation or from a handler
/// that the runtime did not install, the stream ends there.
void noticeJump();

/// A handler is about to switch to another fiber. What it interrupted waits until some thread returns from it.
void suspendHandlers(Thread &thread);

} // namespace memreel::runtime
