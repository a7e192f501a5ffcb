// What instrumented code and the runtime agree on.
//
// Code finds its thread's state through one thread-local pointer. That points at the thread's StreamSlot, which the
// recorder sees too; the ThreadHead lies just below it and the mirror kMirrorOffset above.
#pragma once

#include "format/session.h"

#include <cstddef>
#include <cstdint>

namespace memreel::abi {

/// Private to the process.
struct ThreadHead {
  // These two lie in a granule that is zero in a forked child, which thus cannot log before the runtime has noticed.
  uint64_t keyHorizon; // events from this tick on need a new buffer
  uint64_t alive;
  uint8_t stagger[1024]; // a load waits for any recent store whose address has the same low 12 bits
  uint8_t restOfGranule[format::kGranule - 40];

  // The arguments and the result of the poll hook. They travel in memory to leave a loop's registers alone.
  uint64_t pollFrame;
  uint32_t pollFunction;
  uint32_t pollPoint;
  uint64_t pollShape;
  uint64_t *pollWords;

  uint64_t top; // the innermost Frame's address, with TopFlags
};
static_assert(sizeof(ThreadHead) - offsetof(ThreadHead, restOfGranule) == format::kGranule);

inline constexpr int64_t kHeadOffset = -static_cast<int64_t>(sizeof(ThreadHead));
inline constexpr int64_t kMirrorOffset = format::kGranule;

/// A function restores `top` as it returns, and its caller goes on without the runtime only if that has no flag.
enum TopFlags : uint64_t {
  kCalling = 1,    // the frame is calling what may be untraced code; a traced callee that was announced clears it
  kForeign = 2,    // a function was entered without being announced, so its result does not go to the frame
  kLost = 4,       // the reader does not hold the frame's values
  kCalm = 8,       // the untraced callee neither synchronises nor changes the floating-point mode
  kSwitching = 16, // the call goes on in another stack, so the frame is not the caller of what is entered next
  kTopFlags = 31,
};

/// Each function that calls others pushes one onto a stack that the runtime keeps apart from the program's.
struct alignas(32) Frame {
  uint64_t link;    // what `top` becomes on return
  uint64_t address; // in the function's part of the program's stack; what its variables are relative to
  uint32_t function;
  uint32_t listedIn; // the serial of the last epoch to log this frame. Code clears it as it stores `function`
  uint32_t point;    // with PointFlags
  uint32_t adoption; // only the runtime uses this, in parked frames
};
static_assert(sizeof(Frame) == kTopFlags + 1);

/// Among this many nested calls, at least one polls on entry. The runtime makes room for Frames when it is polled.
inline constexpr uint32_t kMaxCallsWithoutPoll = 1024;

/// These lead from an allocator's caller to the line that a user would call the allocation site.
enum PointFlags : uint32_t {
  kPointMask = (1U << 24) - 1,
  kPointReturnsBlock = 1U << 24, // a wrapper, which knows no more of the block than the allocator does
  kPointInLibrary = 1U << 25,    // in any wrapper, or in code from a system header
};

/// What the runtime writes in an instrumented object is in this section. It starts as zeros, and linkers put it after
/// all of the program's variables. Its first kSlotMarginBytes are unused, and take the overflow of the last of those.
inline constexpr const char *kSlotSection = ".memreel.slots";
inline constexpr size_t kSlotMarginBytes = 16U << 10;

/// Filled in when the function first runs.
struct FunctionSlot {
  /// The token that its entry tests for: `ownToken`, or that of a PLT stub which leads to it. It is inverted, since
  /// zero is what is announced when no call is being made.
  uint64_t invertedToken;
  uint32_t id;
  int32_t signature;
  uint64_t ownToken;
};

/// A caller announces `address * signature`, so that a call through the wrong type does not match. The signature is
/// odd. A direct call announces the address that it jumps to, which may be a PLT stub's: to ask for the function's own
/// would make the dynamic linker bind it at load time.
constexpr uint64_t callToken(uint64_t address, int32_t signature) {
  return address * static_cast<uint64_t>(static_cast<int64_t>(signature));
}
inline constexpr uint64_t kAnnounceLibrary = 1;

struct ModuleSlot {
  uint32_t id; // zero until registered
  uint32_t homesAreDefined;
  // Then a word for the address of each global, and one for each thread-local's distance from the thread pointer.
};

/// Read-only once the object is loaded.
struct Module {
  ModuleSlot *slot;
  const uint8_t *recipes;
  uint32_t bytes;
  uint32_t globals;
  uint32_t threadLocals;
  uint32_t homes;
  /// The address of each global, or null if a note gives it. Then the Modules, or nulls, that define the variables
  /// which this one only declares.
  const uint64_t *addresses;
  void (*locateThreadLocals)(uint64_t threadPointer);
};

/// An object's ELF notes hold 32-bit distances from the note's start.
inline constexpr char kNoteName[] = "memreel";
enum class NoteType : uint32_t {
  RecordingFlag = 1, // to the byte that switches the object to its traced bodies
  Global,            // to a variable that the linker may drop, and to the word after a ModuleSlot for its address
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

/// The return hook gets its point above its Shape.
inline constexpr unsigned kShapePointShift = 32;

/// For the miss hook: how many ticks of the segment are left, the miss's own included, and which part missed.
constexpr uint32_t describeMiss(uint32_t ahead, uint32_t sizeLog2, uint32_t offset) {
  return ahead | sizeLog2 << 8 | offset << 16;
}

// The version in the state's name keeps objects from linking with a runtime that they do not fit.
inline constexpr const char *kStateVariable = "__memreel_state_v2";

} // namespace memreel::abi
