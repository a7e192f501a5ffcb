// The memory that traced programs share with the recorder: a Session, then one area for each stream slot.
//
// An area is a StreamSlot and a ring of buffers, with one writer and one reader. Nothing is locked across processes,
// so either side may be killed at any instruction. The recorder trusts none of it: a wild store can reach it.
#pragma once

#include "format/definitions.h"
#include "format/limits.h"
#include "format/log.h"
#include "support/hash.h"

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace memreel::format {

/// Holds "KEY:PATH". KEY is hexadecimal: its low 64 bits are the nonce, and the rest counts the seccomp filters that
/// the recorder runs under. PATH is a file to map.
inline constexpr const char *kSessionVariable = "MEMREEL_SESSION";
inline constexpr uint32_t kSessionVersion = 2;

/// A program that cannot open PATH gets the file from an abstract Unix socket. Anyone can see its name, so that shows
/// too little of the nonce to forge a session with. Returns the name's length, which is at most 64.
inline size_t writeSocketName(char *name, uint64_t nonce, const char *path) {
  size_t length = 0;
  name[length++] = 0;
  for (unsigned digit = 0; digit < 4; ++digit)
    name[length++] = static_cast<char>('a' + (nonce >> 4 * digit & 15));
  for (; *path != 0 && length < 64; ++path)
    name[length++] = *path;
  return length;
}

/// A hash of the file name alone, since a launcher may give just that and leave the rest to the PATH.
inline uint64_t launchKey(const char *path) {
  uint64_t key = 1;
  for (; path && *path != 0; ++path)
    key = *path == '/' ? 1 : (key + static_cast<uint8_t>(*path)) * support::kHashMultiplier;
  return key;
}

/// The largest page size in use, so that parts can be mapped on their own.
inline constexpr size_t kGranule = 64U << 10;

/// Orders atomics and the reuse of heap blocks among the addresses that hash to it. Only programs use it.
struct alignas(64) Stripe {
  std::atomic<uint32_t> holder; // a thread's id, perhaps with kParkedHolder, or zero
  std::atomic<uint64_t> stamp;  // of the last holder
  std::atomic<uint64_t> arenaStamp;
};
inline constexpr uint32_t kStripes = 2048;
/// The holder is in a signal handler, and may not let go soon.
inline constexpr uint32_t kParkedHolder = 1U << 31;

/// Set by the recorder before any program starts.
struct SessionSettings {
  uint64_t nonce;
  uint32_t version;
  uint32_t slotCount;      // at most kMaxLiveStreams
  uint32_t buffersPerSlot; // at least 2
  uint32_t startPaused;
  uint64_t epochTicks;       // an epoch's length; zero lets the runtime choose
  uint64_t epochBytes;       // a bound on an epoch's log; zero lets the runtime choose
  uint32_t forbiddenCalls;   // a bit for each of kOptionalCalls that the recorder's own seccomp filters punish
  uint32_t strictOvercommit; // the first touch of a shared page may then fail, with SIGBUS
};

enum class SlotStatus : uint8_t {
  Free,     // all of the StreamSlot but its `definitions` is zero
  Claimed,  // by a program, which is filling in `pid`, `process`, `stream` and `thread`
  Active,   // until the program finishes it or the recorder sees that its process is gone
  Finished, // the recorder takes what is left, as for a dead process, and frees the slot
  Leaving,  // as Finished, but the program could not unmap the StreamSlot, and waits to go on using it
  Left,     // the recorder has taken the rest, and frees the slot when the process is gone
};

/// A bit for each slot, which programs set and the recorder clears.
struct SlotSet {
  std::atomic<uint64_t> words[kMaxLiveStreams / 64];

  void add(uint32_t slot) { words[slot / 64] |= 1ULL << slot % 64; }
};

/// The fields of a GapDefinition. Whoever raises `count` from zero fills in the others.
struct GapReport {
  std::atomic<uint32_t> count;
  uint32_t process;
  uint32_t pid;
  uint64_t stamp;
  char program[232];
};

inline constexpr uint32_t kRememberedJoins = 4096;

struct Session {
  SessionSettings settings;

  /// The recorder holds a robust, process-shared pthread mutex here, whose first word the kernel marks if it dies.
  alignas(64) std::atomic<uint32_t> recorderLock[16];
  /// Set by the recorder when it wants no more. Programs then run on, unrecorded.
  std::atomic<uint32_t> stopped;
  /// Raised by a program that was built for another kSessionVersion. The fields up to here never move.
  std::atomic<uint32_t> incompatiblePrograms;
  /// Not zero if a program could not map this much.
  std::atomic<uint32_t> unmappedPrograms;
  /// The launchKey of each program that the recorder or a traced process has started, less that of each program that
  /// has joined. Unless it ends as zero, an untraced program has run.
  std::atomic<uint64_t> launchBalance;

  /// Raised after a buffer is handed over or a slot changes status. A futex, woken if `recorderAsleep`.
  alignas(64) std::atomic<uint32_t> doorbell;
  std::atomic<uint32_t> recorderAsleep;
  /// Set by a program that may not use futexes. The recorder then sleeps only briefly.
  std::atomic<uint32_t> cannotWake;
  /// Raised after definitions are sent. The recorder drains them all when it changes, before writing any log.
  std::atomic<uint32_t> definitionsSent;
  /// No slot from this index on has ever been claimed.
  std::atomic<uint32_t> slotsUsed;

  // These spare the recorder a look at every slot. A program sets its bit before it raises the count above.
  alignas(64) SlotSet rangDoorbell;
  SlotSet sentDefinitions;
  std::atomic<SlotStatus> slotStatus[kMaxLiveStreams];
  GapReport gaps[kGapKinds];
  /// Each process adds its pid to this ring, whether or not it goes on to run traced code.
  std::atomic<uint32_t> joins;
  std::atomic<uint32_t> joinedPids[kRememberedJoins];

  // The last id of each kind that was given out.
  alignas(64) std::atomic<uint32_t> lastProcess;
  std::atomic<uint32_t> lastStream;
  std::atomic<uint32_t> lastThread;
  std::atomic<uint32_t> lastModule;
  std::atomic<uint32_t> lastFunction;

  alignas(64) std::atomic<uint64_t> lastStamp;
  Stripe stripes[kStripes];
};

inline constexpr uint32_t kDefinitionRingBytes = 32U << 10;

struct StreamSlot {
  /// Pointers to the slot linger on the stack, where a program that uses a dead local finds them and writes through
  /// them.
  uint8_t strayWrites[64];

  // Instrumented code uses these; see abi.h.
  uint64_t progress;  // ticks, counting the whole segment that is running
  uint64_t pollAt;    // code calls the runtime when progress reaches this
  uint64_t announced; // the callee's token during a call that may leave traced code. Not zero: between segments.
  // The program's own pointers into the open buffer. Unless both lie within it, no buffer is open.
  uint64_t payloadCursor; // rises from the start of `events`
  uint64_t keyCursor;     // at the last key; falls from the end of `events`
  uint32_t missSum;
  uint32_t noteCount; // in the open buffer

  alignas(64) uint32_t pid; // in the recorder's PID namespace
  uint32_t thread;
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
