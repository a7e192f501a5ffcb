// The runtime's state for one stream: a thread, or the signal handlers at one depth of nesting within a thread.
#pragma once

#include "format/abi.h"
#include "runtime/core/frame_stack.h"
#include "runtime/core/process.h"
#include "runtime/core/system.h"

/// Until a thread first needs the runtime, this points at a state that matches no call and no frame.
MEMREEL_EXPORT MEMREEL_THREAD_LOCAL memreel::format::StreamSlot *__memreel_state_v2;

namespace memreel::runtime {

/// What belongs to the system's thread, whichever stream it runs. The outermost stream keeps it.
struct Carrier {
  uint8_t *signalStack;          // stays mapped for the next thread
  uint64_t exitingThreadPointer; // not zero if the thread is exiting, or might do so unseen
};

struct StackRange {
  uint64_t low;
  uint64_t high;

  bool contains(uint64_t address) const { return address >= low && address < high; }
};

/// One region of memory holds, in this order: the reserves, the ring of buffers, this, the ThreadHead, the slot and the
/// mirror. The slot is the thread's state, and lies kThreadOffset above this.
struct Thread {
  /// As in StreamSlot, but longer, so that the fields of the two differ in the low 12 bits of their addresses.
  uint8_t strayWrites[512];
  format::StreamSlot *sharedSlot; // the slot while the recorder shares it, or null if this stream is not recorded
  uint32_t slotIndex;
  bool holdsLeftSlot; // the slot is still mapped, though the recorder has let go of it
  uint8_t reservesUsed;
  format::Buffer *buffer; // the open one
  bool inEpoch;
  bool mirrorIsDirty;
  bool hasHugePages;
  uint32_t floatMode;
  // Each has one writer, so that a signal cannot come between a read and a write of it.
  uint64_t loggedStamp;
  volatile uint64_t stampAfterHandler; // as an InterruptionDefinition has it

  uint32_t epochs; // begun so far
  uint32_t buffersInEpoch;
  uint32_t serial; // of this epoch; see newEpochSerial
  uint64_t epochFirstTick;
  uint64_t epochBytes;
  uint64_t rangeWork;       // copies and fills in this epoch, as the ticks that they are worth
  uint64_t nextEpochReview; // the length in ticks at which to ask again whether this epoch should end
  uint64_t bytesAtReview;
  uint64_t wantedEpochTicks; // zero until it has been decided
  int64_t epochStartTime;    // on the thread's CPU clock
  uint64_t pollInterval;

  format::Stripe *volatile heldStripe; // or the one that it is waiting for
  volatile uint64_t postponedSignals;  // blocked until it lets go of that
  uint64_t settledTick;                // where the last checkpoint for a thread's end was logged

  bool insideAllocator;
  uint64_t reallocMoved; // bytes, until the caller asks

  uint32_t id; // shared with its handlers
  uint32_t systemId;
  Carrier carrier;
  bool inUse;
  bool isSpare;      // shared by all the threads that got no memory of their own
  uint64_t releases; // tells the users of this memory apart
  Thread *next;      // in the registry
  Thread *nextFree;
  Thread *nextExiting;
  bool isWatched; // it is in the registry's queue of exiting threads

  Thread *interrupted;     // for a handler, the stream that it runs on top of
  StackRange handlerStack; // and where its frames can lie
  Thread *handler;         // kept for the next signal
  format::Stop handledFault;
  uint64_t handledFaultTick;

  uint64_t signalMask; // as it was before an introduction
  uint64_t scratch[format::kMaxLiveWords + 1];
  FrameStack frames;
  format::Buffer unrecorded; // takes the events that no one will read

  static constexpr size_t kThreadOffset = (2U << 20) - abi::kMirrorOffset;

  static Thread &of(format::StreamSlot *state) {
    return *reinterpret_cast<Thread *>(reinterpret_cast<uint8_t *>(state) - kThreadOffset);
  }
  uint8_t *state() { return reinterpret_cast<uint8_t *>(this) + kThreadOffset; }
  format::StreamSlot &slot() { return *reinterpret_cast<format::StreamSlot *>(state()); }
  abi::ThreadHead &head() { return *reinterpret_cast<abi::ThreadHead *>(state() + abi::kHeadOffset); }
  uint8_t *ring() { return reinterpret_cast<uint8_t *>(this) - ringBytes(); }
  static size_t ringBytes();
  /// Granules that can be moved into the slot's place when no new memory can be had for that.
  uint8_t *reserve(size_t index) { return ring() - (index + 1) * format::kGranule; }
  static constexpr size_t kReserves = 4;
  uint8_t *mirror() { return state() + abi::kMirrorOffset; }

  uint64_t stamp() const {
    const uint64_t afterHandler = stampAfterHandler;
    return afterHandler > loggedStamp ? afterHandler : loggedStamp;
  }
  Thread &outermost() {
    Thread *thread = this;
    while (thread->interrupted)
      thread = thread->interrupted;
    return *thread;
  }
  /// Whether traced code is making a call, or has returned to untraced code. A function without a Frame that
  /// untraced code has called looks as if it had returned.
  bool mayBeBetweenSegments() { return head().top & (abi::kCalling | abi::kForeign); }
};
static_assert(sizeof(Thread) + 2 * format::kGranule <= Thread::kThreadOffset);

inline abi::ThreadHead &headOf(format::StreamSlot *state) { return reinterpret_cast<abi::ThreadHead *>(state)[-1]; }

/// The thread that traced code is running on.
inline Thread &runningThread() { return Thread::of(__memreel_state_v2); }

/// The traced function whose call of untraced code has led to the runtime, or null.
inline const abi::Frame *callingFrame(Thread &thread) {
  const uint64_t top = thread.head().top;
  const abi::Frame *frame = innermostFrame(thread.frames, top);
  // One that lies below the runtime's own was jumped over, or is on another stack.
  const bool isLive = frame && frame->function != 0 && !(top & abi::kSwitching) &&
                      frame->address > reinterpret_cast<uint64_t>(__builtin_frame_address(0));
  return isLive && thread.mayBeBetweenSegments() ? frame : nullptr;
}

/// Whether this thread has a state, though in a forked child it may still be the parent's.
bool threadHasStarted();

/// For a new thread, a forked child, or after interruptStream. A new thread that cannot be recorded gets the spare.
Thread &startThread();

/// The calling thread, started if need be.
inline Thread &currentThread() {
  if (headOf(__memreel_state_v2).alive) [[likely]]
    return runningThread();
  return startThread();
}

/// As startThread, for a call from the C library, which may be cleaning up after the thread.
Thread &startThreadLate();

/// The calling thread, if it is recorded. Starts none in a program that runs on its own.
inline Thread *recordedThread() {
  if (!hasSession())
    return nullptr;
  Thread &thread = headOf(__memreel_state_v2).alive ? runningThread() : startThreadLate();
  return thread.sharedSlot ? &thread : nullptr;
}

/// Ends a stream that cannot go on from where it stands. The thread gets a new one when it next calls the runtime.
void interruptStream(Thread &thread);
/// Ends a stream that the reader could not follow any further, and says so in the trace.
void derail(Thread &thread);
/// Opens that stream. Only between segments.
void reviveStream(Thread &thread);

/// Makes every thread call the runtime at its next chance.
void pollAllThreads();

} // namespace memreel::runtime
