// The log of one stream: what its reader cannot work out from the recipes.
//
// Time is counted in ticks: one for each access, call, return and predicted value. An event is a 32-bit key, and a
// payload in a second sequence. The key holds the event's code and the low 24 bits of its tick, which is less than
// 2^24 after its buffer's first tick. A miss amends the operation at its tick. Any other event comes before it.
#pragma once

#include <cstdint>

namespace memreel::format {

enum class EventCode : uint8_t {
  // The mirror was wrong. The payload is the first 1 << code bytes of the value.
  Miss1,
  Miss2,
  Miss4,
  Miss8,
  Miss16,
  Miss32,
  MissAt,    // u16 offset, u16 size, then that part of the value
  Enter,     // untraced code called a function: u64 function, then its parameters as words
  Reenter,   // as Enter, for the call that the reader has just made, so the parameters are a checkpoint
  Return,    // untraced code returned: the result as words
  Stack,     // u32 count, u32 StackEnd, then StackFrames, innermost first. The reader forgets its frames.
  Resume,    // the innermost frame of the last Stack goes on at its point: the live words
  Check,     // a checkpoint at the top of a loop: u32 point, u32 miss sum, then the live words
  Stamp,     // u64: how far the stream's stamp rises
  FloatMode, // u32 FloatMode bits
  MirrorSum, // u64 sum, u32 miss sum, then kMirrorPageMapBytes with a bit for each page that was summed
};

inline constexpr unsigned kKeyCodeBits = 8;
inline constexpr uint32_t kKeyTickMask = (1U << 24) - 1;

constexpr uint32_t eventKey(uint64_t tick, EventCode code) {
  return static_cast<uint32_t>(tick << kKeyCodeBits) | static_cast<uint8_t>(code);
}

// The code takes the low half of its byte. For an event that is no miss, the high half is one more than the number of
// words in its payload if that is short. Else it is zero, and the payload follows a u32 count of its bytes.
inline constexpr uint32_t kMaxShortWords = 14;

constexpr EventCode codeOf(uint32_t key) { return static_cast<EventCode>(key & 0xf); }
constexpr uint32_t shortCodeByte(EventCode code, uint32_t words) {
  return static_cast<uint32_t>(code) | (words + 1) << 4;
}
constexpr bool isShort(uint32_t key) { return (key & 0xf0) != 0; }
constexpr uint32_t shortWordsOf(uint32_t key) { return (key >> 4 & 0xf) - 1; }

struct StackFrame {
  uint64_t address; // of the frame's record, to which its variables are relative
  uint32_t function;
  uint32_t point;
};
static_assert(sizeof(StackFrame) == 16);

enum class StackEnd : uint32_t {
  Outermost, // the last frame has no traced caller
  Known,     // the last frame's callers are as when this epoch last listed its address
  Continues, // another Stack event follows
  Cut,       // there are more frames, which are not listed
};

enum FloatMode : uint32_t {
  kRoundingMask = 3, // to nearest, down, up, towards zero
  kFlushResults = 4,
  kFlushInputs = 8,
};

// The mirror: slots for predicted values, then the bytes of memory at `kMirrorOrigin + (base & mask) + offset`.
inline constexpr unsigned kMaxMirrorBits = 26;
inline constexpr uint32_t kSlotBytes = 16U << 10;
inline constexpr uint32_t kPinSlot = 0;     // scratch for logging a NaN
inline constexpr uint32_t kIdleSlot = 4096; // stays zero; inactive lanes use it
inline constexpr uint32_t kFirstFreeSlot = kIdleSlot + 64;
inline constexpr int32_t kMaxMirrorOffset = 960 << 10;
// Not a multiple of 4096: the processor would take a mirror load for a reload of the program's own store.
inline constexpr uint32_t kMirrorOrigin = (1U << 20) + 2112;
inline constexpr uint32_t kMirrorBytes = (1U << kMaxMirrorBits) + (2U << 20);
inline constexpr uint32_t kMirrorPageBytes = 4096;
inline constexpr uint32_t kMirrorPageMapBytes = kMirrorBytes / kMirrorPageBytes / 8;

/// A page's share of a MirrorSum. Zero for a page of zeros, and sensitive to where each word stands.
inline uint64_t sumMirrorPage(const uint64_t *words, uint64_t pageIndex) {
  uint64_t sum = 0;
  uint64_t weighted = 0;
  for (uint32_t i = 0; i < kMirrorPageBytes / 8; i += 2) {
    sum += words[i] + 3 * words[i + 1];
    weighted += sum;
  }
  return (weighted * 0x9e3779b97f4a7c15 + sum) * (2 * pageIndex + 1);
}

enum class HeapAction : uint8_t { Allocate, Release, Map, Unmap, PoolAllocate, PoolRelease };

/// The functions that made or released a block. A program's own `operator new` counts as what it calls.
enum class HeapFamily : uint8_t { Unknown, Malloc, New, NewArray };

/// What a note says happened. In format 1 all but the action is zero.
struct HeapOperation {
  HeapAction action;
  HeapFamily family = HeapFamily::Unknown;
  bool isZeroed = false; // by calloc
  /// Set in both the release and the allocation that one realloc or mremap makes, which are adjacent in their stream.
  bool isResize = false;

  constexpr uint8_t pack() const {
    return static_cast<unsigned>(action) | static_cast<unsigned>(family) << 3 | isZeroed << 5 | isResize << 6;
  }
};

constexpr uint64_t callKey(uint32_t function, uint32_t point) { return uint64_t{function} << 24 | point; }

/// Allocation and release, kept apart from the events so that they can be read without replay.
struct HeapNote {
  uint64_t tick;  // it happened before this tick of its stream
  uint64_t stamp; // notes of different streams are ordered by this
  uint64_t address;
  uint64_t size;           // zero for a Release
  uint32_t function;       // the innermost traced call, or zero
  uint32_t pointAndAction; // the point, above a packed HeapOperation
  // Calls further out, each as a callKey, or zero if it is the same as the one before.
  uint64_t receiver = 0; // the first that does more with the block than return it
  uint64_t user = 0;     // from there on, the first in the program's own code

  uint32_t point() const { return pointAndAction >> 8; }
  HeapAction action() const { return static_cast<HeapAction>(pointAndAction & 7); }
  bool allocates() const { return (pointAndAction & 1) == 0; } // the actions come in pairs
  HeapFamily family() const { return static_cast<HeapFamily>(pointAndAction >> 3 & 3); }
  bool isZeroed() const { return pointAndAction & 1 << 5; }
  bool isResize() const { return pointAndAction & 1 << 6; }
};
static_assert(sizeof(HeapNote) == 56);

/// Where one buffer of events belongs. An epoch is one or more buffers, and replays without any other.
struct LogSpan {
  uint32_t stream;
  uint32_t epoch;    // counts from 0 in each stream
  uint32_t sequence; // counts from 0 in each epoch
  uint32_t endsEpoch;
  uint64_t firstTick; // the first key's tick is the first at or after this with those low bits
  uint64_t endTick;   // with this buffer, ticks before this one can be replayed
  uint64_t stamp;     // the stream's stamp at firstTick
};
static_assert(sizeof(LogSpan) == 40);

} // namespace memreel::format
