// The Frames of the traced functions that a stream is running. They lie in the runtime's own memory, where no buffer of
// the program can overflow into them.
//
// Instrumented code pushes and pops the stream's FrameStack. When control arrives in a function whose Frame is not the
// top one, the Frames above it were either jumped over or belong to a suspended fiber. The runtime cannot tell which,
// so it parks them in a table that is indexed by stack address. If a fiber goes on, in any thread, its callers are
// there.
#pragma once

#include "format/abi.h"

namespace memreel::runtime {

struct Thread;

/// Each call takes a tick and every recursion polls, so this also bounds the Frames that are pushed between two polls.
inline constexpr uint64_t kMaxPollInterval = 32U << 10;

struct FrameStack {
  static constexpr size_t kFirstCapacity = kMaxPollInterval + 8192;

  /// The Frame at the bottom is no function's. Its `address` is that of `parkedCaller`, or zero.
  abi::Frame *bottom;
  size_t capacity;
  abi::Frame *parkedCaller; // of the outermost function here
  uint32_t adoptionsBefore; // the process's count when this stack was last empty
  abi::Frame first[kFirstCapacity];
};

inline abi::Frame *frameOf(uint64_t top) { return reinterpret_cast<abi::Frame *>(top & ~uint64_t{abi::kTopFlags}); }

/// Empties the stack of a Thread that is new or reused.
void resetFrames(Thread &thread);
/// Parks every Frame. The stream is then in untraced code, with no known caller.
void leaveAllFrames(Thread &thread);
/// Call at each poll. The Frames may move.
void ensureFrameRoom(Thread &thread);

/// Makes the Frame of the function that runs at `address` the top one, and returns it.
abi::Frame &returnToFrame(Thread &thread, uint64_t address, uint32_t function);
/// Whether the fiber that had a Frame at `address` on this stream may since have run on another.
bool mayHaveRunElsewhere(Thread &thread, uint64_t address);

/// The Frame that `top` names, or else its caller. Null if untraced code is outermost. A Frame whose `function` is zero
/// stands for callers that are not known.
inline abi::Frame *innermostFrame(const FrameStack &frames, uint64_t top) {
  abi::Frame *frame = frameOf(top);
  return frame == frames.bottom ? frames.parkedCaller : frame;
}
inline abi::Frame *callerOf(const FrameStack &frames, const abi::Frame &frame) {
  return innermostFrame(frames, frame.link);
}

} // namespace memreel::runtime
