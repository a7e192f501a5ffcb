#include "runtime/core/handlers.h"

#include "runtime/core/atomic_lock.h"
#include "runtime/core/definitions.h"
#include "runtime/core/fork.h"
#include "runtime/core/ordering.h"
#include "runtime/core/registry.h"
#include "runtime/core/stream.h"

#include <utility>

namespace memreel::runtime {
namespace {

using format::Stop;

void swapCarriers(Thread &one, Thread &other) {
  std::swap(one.carrier.signalStack, other.carrier.signalStack);
  std::swap(one.carrier.exitingThreadPointer, other.carrier.exitingThreadPointer);
  watchIfExiting(one);
  watchIfExiting(other);
}

void replaceInterrupted(Thread &thread) {
  Thread &replaced = *thread.interrupted;
  thread.interrupted = replaced.interrupted;
  thread.handlerStack.low = replaced.handlerStack.low;
  thread.handlerStack.high = replaced.handlerStack.high;
  if (thread.interrupted)
    thread.interrupted->handler = &thread;
  else
    swapCarriers(thread, replaced);
  releaseThread(replaced);
}

/// Undoes suspendHandlers, perhaps on another thread.
void resumeHandlers(Thread &thread, Thread &suspended) {
  leaveHandlersOutside(thread, ~0ULL);
  const ProcessLock lock;
  swapCarriers(thread, suspended.outermost());
  for (Thread *part = &suspended; part; part = part->interrupted) {
    part->id = thread.id;
    part->systemId = thread.systemId;
  }
  thread.interrupted = &suspended;
  suspended.handler = &thread;
}

/// What the interrupted stream does from here on comes after all that the handler did.
void orderAfterHandler(Thread &interrupted, Thread &handler, uint32_t signal) {
  if (!interrupted.sharedSlot || !handler.sharedSlot)
    return;
  const format::InterruptionDefinition definition{interrupted.slot().stream, signal, interrupted.slot().progress,
                                                  newStamp()};
  define(handler, format::DefinitionKind::Interruption, definition);
  resumeAtStamp(interrupted, definition.stamp);
}

} // namespace

Interruption::Interruption(uint64_t stackPointer, StackRange handlerStack, const Stop &fault) {
  if (BlockedSignals::areActive()) {
    reportGap(format::GapKind::UnrecordedHandler);
    __memreel_state_v2 = &spareThread().slot();
    return;
  }
  const BlockedSignals blocked;
  noticeFork();
  interrupted_ = &runningThread();
  if (fault.signal != SIGTRAP) // a program that steps through its own code soon goes on
    parkStripe(*interrupted_);
  leaveHandlersOutside(*interrupted_, stackPointer);
  releases_ = interrupted_->releases;
  process_ = process.id;
  tick_ = interrupted_->slot().progress;
  top_ = interrupted_->head().top;
  // The handler may end the process or jump away, and then this is how the stream stopped.
  if (fault.signal != 0)
    copyBytes(&interrupted_->slot().stop, &fault, sizeof fault);

  if (!interrupted_->handler) {
    const ProcessLock lock;
    interrupted_->handler = takeThread(interrupted_->id, interrupted_);
  }
  handler_ = interrupted_->handler;
  if (!handler_) {
    __memreel_state_v2 = &spareThread().slot();
    return;
  }
  handler_->handlerStack.low = handlerStack.low;
  handler_->handlerStack.high = handlerStack.high;
  leaveAllFrames(*handler_);
  handlerTick_ = handler_->slot().progress;
  __memreel_state_v2 = &handler_->slot();
}

void Interruption::end(uint32_t signal, bool diverted) {
  if (!interrupted_) {
    __memreel_state_v2 = state_;
    return;
  }
  const BlockedSignals blocked;
  if (!handler_)
    __memreel_state_v2 = state_;
  noticeFork();
  if (!handler_) {
    if (process.id != process_)
      restoreInForkedChild();
    return resumeInterrupted(diverted);
  }
  Thread &handler = runningThread();
  Thread &interrupted = *interrupted_;
  // Untraced code may have jumped back into this handler from a nested one.
  leaveHandlersOutside(handler, reinterpret_cast<uint64_t>(this));
  handler.slot().announced = abi::kAnnounceLibrary;
  leaveAllFrames(handler);
  if (interrupted.releases != releases_ || !interrupted.inUse) {
    // The handler seemed to have jumped away, but had switched fibers by means of its own.
    handler.slot().stop.kind = format::StopKind::Derailed;
    finishStream(handler);
    return;
  }
  if (handler.interrupted != &interrupted)
    resumeHandlers(handler, interrupted);
  if (process.id != process_)
    restoreInForkedChild();
  if (&handler != handler_ || handler.slot().progress != handlerTick_)
    orderAfterHandler(interrupted, handler, signal);
  resumeInterrupted(diverted);
}

void Interruption::resumeInterrupted(bool diverted) {
  Thread &interrupted = *interrupted_;
  unparkStripe(interrupted);
  Stop &stop = interrupted.slot().stop;
  if (diverted && interrupted.slot().announced == 0) {
    stop.kind = format::StopKind::Derailed;
    interruptStream(interrupted);
  } else if (stop.signal != 0) {
    copyBytes(&interrupted.handledFault, &stop, sizeof stop);
    interrupted.handledFaultTick = interrupted.slot().progress;
    static constexpr Stop kRunning{};
    copyBytes(&stop, &kRunning, sizeof stop);
  }
  __memreel_state_v2 = &interrupted.slot();
}

/// The child's stream starts when the interrupted code next calls the runtime.
void Interruption::restoreInForkedChild() {
  interrupted_->slot().progress = tick_;
  interrupted_->head().alive = 0;
  interrupted_->head().top = top_;
  if (!(top_ & abi::kCalling) && !process.paused)
    reportGap(format::GapKind::UnrecordedThread);
}

void leaveHandlersOutside(Thread &thread, uint64_t stackAddress) {
  while (thread.interrupted && !thread.handlerStack.contains(stackAddress)) {
    const ProcessLock lock;
    if (thread.interrupted && !thread.handlerStack.contains(stackAddress))
      replaceInterrupted(thread);
  }
}

void noticeJump() {
  if (headOf(__memreel_state_v2).alive && !runningThread().mayBeBetweenSegments())
    interruptStream(runningThread());
}

void suspendHandlers(Thread &thread) {
  if (!thread.interrupted)
    return;
  const ProcessLock lock;
  swapCarriers(thread, thread.outermost());
  thread.interrupted->handler = nullptr;
  thread.interrupted = nullptr;
}

} // namespace memreel::runtime
