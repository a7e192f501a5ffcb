// What instrumented code and the runtime agree on.
//
// Code finds its thread's state through one thread-local pointer. That points at the thread's StreamSlot, which the
// recorder sees too; the ThreadHead lies just below it and the mirror kMirrorOffset above.
#pragma once

#include "format/session.h"

#include <cstddef>
#include <cstdint>

namespace memreel::abi {

/// Private to the process, and zero in a forked child, which thus calls the runtime before it does anything else.
struct ThreadHead {
  // The arguments and the result of the poll hook. They travel in memory to leave a loop's registers alone.
  uint64_t pollFrame;
  uint32_t pollFunction;
  uint32_t pollPoint;
  uint64_t pollShape;
  uint64_t *pollWords;

  uint64_t keyHorizon; // events from this tick on need a new buffer
  uint64_t alive;
  uint64_t top; // the innermost Frame's address, with TopFlags
};

inline constexpr int64_t kHeadOffset = -static_cast<int64_t>(sizeof(ThreadHead));
inline constexpr int64_t kMirrorOffset = format::kGranule;

/// A function restores `top` as it returns, and its caller goes on without the runtime only if that is its own Frame
/// with no flag.
enum TopFlags : uint64_t {
  kCalling = 1, // the frame is calling what may be untraced code; a traced callee that was announced clears it
  kForeign = 2, // a function was entered without being announced, so its result does not go to the frame
  kLost = 4,    // the reader does not hold the frame's values
  kCalm = 8,    // the untraced callee neither synchronises nor changes the floating-point mode
  kTopFlags = 15,
};

/// On the stack of every function that calls others.
struct alignas(16) Frame {
  uint64_t link;  // what `top` becomes on return
  uint64_t owner; // the state of the thread that runs it; the runtime keeps an epoch serial in the top 16 bits
  uint32_t function;
  uint32_t point; // with PointFlags
};

/// These lead from an allocator's caller to the line that a user would call the allocation site.
enum PointFlags : uint32_t {
  kPointMask = (1U << 24) - 1,
  kPointReturnsBlock = 1U << 24, // a wrapper, which knows no more of the block than the allocator does
  kPointInLibrary = 1U << 25,    // in any wrapper, or in code from a system header
};

inline constexpr size_t kFrameBytes = offsetof(Frame, point) + sizeof(uint32_t);

/// Starts as {kNoToken, 0}, and is filled in when the function first runs.
struct FunctionSlot {
  uint64_t token;
  uint32_t id;
};

/// A caller announces `address * signature`, so that a call through the wrong type does not match. The signature is
/// odd.
constexpr uint64_t callToken(uint64_t address, int32_t signature) {
  return address * static_cast<uint64_t>(static_cast<int64_t>(signature));
}
inline constexpr uint64_t kNoToken = ~0ULL;
inline constexpr uint64_t kAnnounceLibrary = 1;

struct ModuleSlot {
  uint32_t id; // zero until registered
  uint32_t bytes;
  const uint8_t *recipes;
  uint32_t globals;
  uint32_t threadLocals;
  uint32_t homes;
  /// The address of each global, then room for each thread-local's distance from the thread pointer. Then the
  /// ModuleSlots, or nulls, of the modules that define the variables which this one only declares.
  uint64_t *words;
  void (*locateThreadLocals)(uint64_t threadPointer);
};

/// Tells a hook how many words the code will store where it points, and about the call.
enum Shape : uint32_t {
  kShapeWordBits = 13, // all the words, then how many of them are a call's result
  kShapeWordMask = (1U << kShapeWordBits) - 1,
  kShapeCalm = 1U << 26,
  kShapeJumped = 1U << 27, // control came by unwinding or a long jump, or may have
  kShapeMayFork = 1U << 28,
  kShapeInternal = 1U << 29,  // an entry that needs no announcement
  kShapeUnlinked = 1U << 30,  // a poll in a function that keeps no Frame
  kShapeOwnCopies = 1U << 31, // an entry whose parameters point at copies, so they are not what the caller passed
};

/// For the miss hook: how many ticks of the segment are left, the miss's own included, and which part missed.
constexpr uint32_t describeMiss(uint32_t ahead, uint32_t sizeLog2, uint32_t offset) {
  return ahead | sizeLog2 << 8 | offset << 16;
}

// The version in the state's name keeps objects from linking with a runtime that they do not fit.
inline constexpr const char *kStateVariable = "__memreel_state_v2";

} // namespace memreel::abi
