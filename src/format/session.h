// The memory that traced programs share with the recorder: a Session, then one area for each stream slot.
//
// An area is a StreamSlot and a ring of buffers, with one writer and one reader. Nothing is locked across processes,
// so either side may be killed at any instruction. The recorder trusts none of it: a wild store can reach it.
#pragma once

#include "format/definitions.h"
#include "format/limits.h"
#include "format/log.h"

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace memreel::format {

/// Holds "NONCE:PATH": Session::nonce in hexadecimal, and a file to map.
inline constexpr const char *kSessionVariable = "MEMREEL_SESSION";
inline constexpr uint32_t kSessionVersion = 2;

/// The largest page size in use, so that parts can be mapped on their own.
inline constexpr size_t kGranule = 64U << 10;

/// Orders atomics and the reuse of heap blocks among the addresses that hash to it. Only programs use it.
struct alignas(64) Stripe {
  std::atomic<uint32_t> holder;
  std::atomic<uint64_t> stamp;
};
inline constexpr uint32_t kStripes = 2048;

struct Session {
  // Set by the recorder before any program starts.
  uint64_t nonce;
  uint32_t version;
  uint32_t slotCount;      // at most kMaxLiveStreams
  uint32_t buffersPerSlot; // at least 2
  uint32_t startPaused;
  uint64_t epochTicks; // an epoch's length; zero lets the runtime choose
  uint64_t epochBytes; // a bound on an epoch's log; zero lets the runtime choose

  /// The recorder holds a robust, process-shared pthread mutex here, whose first word the kernel marks if it dies.
  alignas(64) std::atomic<uint32_t> recorderLock[16];
  /// Set by the recorder when it wants no more. Programs then run on, unrecorded.
  std::atomic<uint32_t> stopped;
  /// Raised by a program that was built for another kSessionVersion. The fields up to here never move.
  std::atomic<uint32_t> incompatiblePrograms;
  /// Threads that could not be recorded, for lack of a slot or of memory.
  std::atomic<uint32_t> lostStreams;

  /// Raised after a buffer is handed over or a slot changes status. A futex, woken if `recorderAsleep`.
  alignas(64) std::atomic<uint32_t> doorbell;
  std::atomic<uint32_t> recorderAsleep;
  /// Raised after definitions are sent. The recorder drains every slot's when it changes, before writing any log.
  std::atomic<uint32_t> definitionsSent;
  /// No slot from this index on has ever been claimed.
  std::atomic<uint32_t> slotsUsed;

  // The last id of each kind that was given out.
  alignas(64) std::atomic<uint32_t> lastProcess;
  std::atomic<uint32_t> lastStream;
  std::atomic<uint32_t> lastThread;
  std::atomic<uint32_t> lastModule;
  std::atomic<uint32_t> lastFunction;

  alignas(64) std::atomic<uint64_t> lastStamp;
  Stripe stripes[kStripes];
};

enum class SlotStatus : uint32_t {
  Free,     // all of the StreamSlot but its `definitions` is zero
  Claimed,  // by a program, which is filling in `pid`, `process` and `stream`
  Active,   // until the program finishes it or the recorder sees that its process is gone
  Finished, // the recorder takes what is left, as for a dead process, and frees the slot
};

inline constexpr uint32_t kDefinitionRingBytes = 32U << 10;

struct StreamSlot {
  // Instrumented code uses these; see abi.h.
  uint64_t progress;  // ticks, counting the whole segment that is running
  uint64_t pollAt;    // code calls the runtime when progress reaches this
  uint64_t announced; // the callee's token during a call that may leave traced code. Not zero: between segments.
  // The program's own pointers into the open buffer. Unless both lie within it, no buffer is open.
  uint64_t payloadCursor; // rises from the start of `events`
  uint64_t keyCursor;     // at the last key; falls from the end of `events`
  uint32_t missSum;
  uint32_t noteCount; // in the open buffer

  alignas(64) std::atomic<SlotStatus> status;
  uint32_t pid;
  uint32_t process;
  uint32_t stream;
  uint64_t ringAddress; // where the program sees buffer 0
  Stop stop;            // if Unknown while `announced` is not zero, the stream is Settled

  /// Buffer `filled % buffersPerSlot` is the open one. Those from `drained` up to `filled` are the recorder's.
  alignas(64) std::atomic<uint32_t> filled;
  std::atomic<uint32_t> definitionBytesSent;
  /// Futexes that the recorder wakes if `programAsleep`.
  alignas(64) std::atomic<uint32_t> drained;
  std::atomic<uint32_t> definitionBytesTaken;
  std::atomic<uint32_t> programAsleep;

  /// A byte ring, indexed by the counts above modulo its size. A long definition passes through in parts.
  alignas(64) uint8_t definitions[kDefinitionRingBytes];
};
static_assert(sizeof(StreamSlot) <= kGranule);

inline constexpr uint32_t kEventBytes = 256U << 10;
inline constexpr uint32_t kNotesPerBuffer = 4096;

struct Buffer {
  /// `endTick`, `endsEpoch` and the counts are set on handing over. For the open buffer of a stream that has ended,
  /// the counts follow from the slot, `endTick` is its progress and the epoch ends. If `sequence` is kOutsideEpoch,
  /// recording was paused: only the notes count.
  LogSpan span;
  uint32_t payloadBytes;
  uint32_t keyCount;
  uint32_t noteCount;
  alignas(64) uint8_t events[kEventBytes]; // payloads from the start; keys from the end, backwards
  HeapNote notes[kNotesPerBuffer];
};
inline constexpr uint32_t kOutsideEpoch = ~0U;

constexpr size_t roundToGranule(size_t bytes) { return (bytes + kGranule - 1) / kGranule * kGranule; }
constexpr size_t slotAreaBytes(uint32_t buffersPerSlot) {
  return kGranule + roundToGranule(buffersPerSlot * sizeof(Buffer));
}
/// Where a slot's area starts. Its buffers start kGranule later. With `slotCount`, the size of the whole.
constexpr size_t slotOffset(uint32_t slot, uint32_t buffersPerSlot) {
  return roundToGranule(sizeof(Session)) + slot * slotAreaBytes(buffersPerSlot);
}

} // namespace memreel::format
