// Where instrumented code turns when the reader cannot follow it. A hook that returns a pointer has logged an event,
// and the code stores that event's words there.
#include "runtime/core/call_stack.h"
#include "runtime/core/epoch.h"
#include "runtime/core/fork.h"
#include "runtime/core/handlers.h"
#include "runtime/core/introductions.h"
#include "runtime/core/ordering.h"
#include "runtime/core/stream.h"

namespace memreel::runtime {
namespace {

using format::EventCode;

constexpr uint32_t kMaxQuickWords = 128;

size_t allBytes(uint32_t shape) { return (shape & abi::kShapeWordMask) * sizeof(uint64_t); }
size_t resultBytes(uint32_t shape) { return allBytes(shape >> abi::kShapeWordBits); }

void catchUpWithUntracedCode(Thread &thread) {
  if (!thread.inEpoch && !thread.sharedSlot)
    return;
  acquireAll(thread);
  logFloatModeChange(thread);
}

/// The reader takes up `frame` from its live values. It holds no values of the callers, which resume in their turn.
uint8_t *resume(Thread &thread, abi::Frame &frame, uint32_t shape) {
  if (thread.inEpoch)
    frame.link |= abi::kLost;
  logCallStack(thread, nullptr, &frame);
  return logEvent(thread, EventCode::Resume, allBytes(shape));
}

/// Threads that got no memory share one state, in which nothing is logged and the Frames mean nothing.
uint8_t *ignoreEvent(Thread &spare) {
  spare.head().top = spare.frames.bottom->link;
  return reinterpret_cast<uint8_t *>(spare.scratch);
}

[[gnu::noinline]] MEMREEL_PRESERVING uint8_t *enter(abi::FunctionSlot *function, uint32_t shape, uint64_t address) {
  Thread &thread = currentThread();
  if (thread.isSpare) [[unlikely]]
    return ignoreEvent(thread);
  format::StreamSlot &slot = thread.slot();
  uint64_t &top = thread.head().top;
  const bool internal = shape & abi::kShapeInternal;
  const bool pollIsDue = slot.progress >= slot.pollAt;
  bool followed = internal || slot.announced == ~function->invertedToken;
  if (!followed && isOtherTokenOf(thread, *function, slot.announced)) {
    followed = true;
    if (!pollIsDue)
      return reinterpret_cast<uint8_t *>(thread.scratch);
  }
  // Traced code was interrupted by a handler that the runtime did not install, or by a call that the compiler made
  // up. It has its progress in a register, so the two cannot share a log.
  if (!followed && !(top & (abi::kCalling | abi::kForeign))) [[unlikely]]
    derail(thread);

  bool stackIsKnown = true;
  if (pollIsDue || slot.pollAt == 0) [[unlikely]]
    stackIsKnown = !pollEpoch(thread);
  else if (!(top & abi::kCalm))
    catchUpWithUntracedCode(thread);

  // A caller's frame lies above ours. Any other is on another stack, or was jumped over.
  if (!followed && ((top & abi::kSwitching) || frameOf(top)->address <= address)) {
    leaveAllFrames(thread);
    stackIsKnown = false;
  }
  if (!stackIsKnown) [[unlikely]] {
    logCallStack(thread, nullptr, innermostFrame(thread.frames, top));
    top |= abi::kLost;
    followed = false;
  }
  top |= abi::kForeign;
  const bool checks = followed && !(shape & abi::kShapeOwnCopies);
  return put(logEvent(thread, checks ? EventCode::Reenter : EventCode::Enter, 8 + allBytes(shape)),
             uint64_t{function->id});
}

[[gnu::noinline]] uint8_t *arrive(uint64_t address, uint32_t function, uint32_t point, uint32_t shape) {
  // Long straight code does not test for itself whether a traced callee has simply returned.
  if (!(headOf(__memreel_state_v2).top & abi::kTopFlags) && !(shape & abi::kShapeJumped))
    return reinterpret_cast<uint8_t *>(runningThread().scratch);
  if (shape & abi::kShapeMayFork) [[unlikely]]
    noticeFork();
  if (shape & abi::kShapeJumped) [[unlikely]]
    noticeJump();
  Thread &thread = currentThread();
  if (thread.isSpare) [[unlikely]]
    return ignoreEvent(thread);
  format::StreamSlot &slot = thread.slot();
  uint64_t &top = thread.head().top;
  const abi::Frame &waiting = *frameOf(top);
  bool known = waiting.address == address && waiting.function == function &&
               (waiting.point & abi::kPointMask) == point && !(top & abi::kLost) && !(shape & abi::kShapeJumped) &&
               !mayHaveRunElsewhere(thread, address);
  top &= ~uint64_t{abi::kTopFlags};
  slot.announced = 0;

  // Polls that are merely due are left to loops, where they make checkpoints.
  if (slot.pollAt == 0) [[unlikely]]
    known &= !pollEpoch(thread);
  else if (!(shape & abi::kShapeCalm))
    catchUpWithUntracedCode(thread);

  if (known) [[likely]]
    return logEvent(thread, EventCode::Return, resultBytes(shape), allBytes(shape));
  leaveHandlersOutside(thread, address);
  abi::Frame &frame = returnToFrame(thread, address, function);
  frame.point = point;
  return resume(thread, frame, shape);
}

/// Whether an event of that shape fits the open buffer.
bool isQuickToLog(format::StreamSlot *slot, uint32_t shape) {
  return (shape & abi::kShapeWordMask) < kMaxQuickWords &&
         slot->payloadCursor + (kMaxQuickWords + 16) * 8 <= slot->keyCursor && slot->progress < headOf(slot).keyHorizon;
}

} // namespace

// Calls of the C library and its callbacks are frequent, so their hooks first try a path that saves few registers.

/// At the start of a function that was not announced, or whose turn it is to poll. Its callers lie above `address`.
MEMREEL_EXPORT MEMREEL_PRESERVING uint8_t *__memreel_enter(abi::FunctionSlot *function, uint32_t shape,
                                                           uint64_t address) {
  format::StreamSlot *slot = __memreel_state_v2;
  const uint64_t top = headOf(slot).top;
  const uint32_t words = 1 + (shape & abi::kShapeWordMask);
  if (!(top & abi::kCalm) || (shape & abi::kShapeInternal) || slot->announced > abi::kAnnounceLibrary ||
      frameOf(top)->address <= address || slot->progress >= slot->pollAt || words > format::kMaxShortWords ||
      !isQuickToLog(slot, shape)) [[unlikely]]
    return enter(function, shape, address);
  headOf(slot).top = top | abi::kForeign;
  return put(appendKey(*slot, slot->progress, format::shortCodeByte(EventCode::Enter, words), words * 8),
             uint64_t{function->id});
}

/// After a call that did not simply return from a traced function, and wherever control may land by a jump.
MEMREEL_EXPORT uint8_t *__memreel_return(uint64_t address, const abi::FunctionSlot *function, uint64_t shapeAndPoint) {
  format::StreamSlot *slot = __memreel_state_v2;
  const uint64_t top = headOf(slot).top;
  const auto shape = static_cast<uint32_t>(shapeAndPoint);
  const uint32_t words = shape >> abi::kShapeWordBits & abi::kShapeWordMask;
  if ((top & abi::kTopFlags) != (abi::kCalling | abi::kCalm) || frameOf(top)->address != address ||
      (shape & (abi::kShapeJumped | abi::kShapeMayFork)) || slot->pollAt == 0 || words > format::kMaxShortWords ||
      !isQuickToLog(slot, shape)) [[unlikely]]
    return arrive(address, function->id, shapeAndPoint >> abi::kShapePointShift, shape);
  headOf(slot).top = reinterpret_cast<uint64_t>(frameOf(top));
  slot->announced = 0;
  return appendKey(*slot, slot->progress, format::shortCodeByte(EventCode::Return, words), words * 8);
}

/// At the top of a loop.
MEMREEL_EXPORT MEMREEL_PRESERVING void __memreel_poll() {
  Thread &thread = runningThread();
  abi::ThreadHead &head = thread.head();
  const auto shape = static_cast<uint32_t>(head.pollShape);
  uint8_t *words = nullptr;
  if (thread.isSpare) {
    words = ignoreEvent(thread);
  } else if (!pollEpoch(thread)) {
    words = put(put(logEvent(thread, EventCode::Check, 8 + allBytes(shape)), head.pollPoint), thread.slot().missSum);
  } else if (shape & abi::kShapeUnlinked) {
    const format::StackFrame self{head.pollFrame, head.pollFunction, head.pollPoint};
    logCallStack(thread, &self, innermostFrame(thread.frames, head.top));
    head.top |= abi::kLost;
    words = logEvent(thread, EventCode::Resume, allBytes(shape));
  } else {
    abi::Frame &frame = *frameOf(head.top);
    frame.point = head.pollPoint;
    words = resume(thread, frame, shape);
  }
  head.pollWords = reinterpret_cast<uint64_t *>(words);
}

/// The code has corrected the mirror at `correct`. `what` comes from abi::describeMiss.
MEMREEL_EXPORT MEMREEL_PRESERVING void __memreel_miss(const uint8_t *correct, uint32_t what) {
  Thread &thread = runningThread();
  if (!thread.isSpare)
    logMiss(thread, thread.slot().progress - (what & 0xff), correct, what >> 16, 1U << (what >> 8 & 0xff));
}

/// For code that cannot use thread-local variables, such as a JIT's.
MEMREEL_EXPORT MEMREEL_PRESERVING format::StreamSlot *__memreel_state() { return __memreel_state_v2; }

// miss_x86_64.S spells these out.
static_assert(offsetof(format::StreamSlot, progress) == 64 && offsetof(format::StreamSlot, payloadCursor) == 88 &&
              offsetof(format::StreamSlot, keyCursor) == 96 && offsetof(format::StreamSlot, missSum) == 104 &&
              abi::kHeadOffset + static_cast<int64_t>(offsetof(abi::ThreadHead, keyHorizon)) == -0x10410 &&
              abi::kMirrorOffset == 0x10000);

} // namespace memreel::runtime
