// The state of a replay that the interpreter and compiled code both work on.
#pragma once

#include "replay/event_reader.h"
#include "replay/program.h"

namespace memreel::replay {

/// One for each tick, and one for each change that takes none.
struct Record {
  uint64_t address;
  /// The value itself, up to 8 bytes. Else it points at the bytes, which for a site without a size follow their count.
  uint64_t value;
  const ReplaySite *site;
  /// With Yield::RecordsAndInstructions, the IR instructions that the epoch has run up to here. With Yield::Sifted, the
  /// ticks since the epoch began, times the size of a Record. Otherwise it is not set.
  uint64_t clock;

  /// The value of an access, valid as long as its batch.
  std::span<const uint8_t> bytes() const {
    uint64_t size = site->size;
    const auto *first =
        reinterpret_cast<const uint8_t *>(size - 1 < sizeof value ? reinterpret_cast<uint64_t>(&value) : value);
    if (size == 0) [[unlikely]]
      std::memcpy(&size, first - sizeof size, sizeof size);
    return {first, size};
  }

  /// If the site `callsUntraced`: the argument for `site->callee->pointers[index]`. The record holds up to two itself,
  /// and else points at them all.
  uint64_t pointerArgument(size_t index) const {
    if (site->callee->pointers.size() <= kPointersInRecord)
      return index == 0 ? address : value;
    uint64_t pointer = 0;
    std::memcpy(&pointer, reinterpret_cast<const uint8_t *>(value) + index * sizeof pointer, sizeof pointer);
    return pointer;
  }
  static constexpr size_t kPointersInRecord = 2;
};

/// The value of an access of at most 8 bytes, while the cursor that gave it still stands there.
inline uint64_t numberIn(const Access &access) {
  const size_t size = access.value.size();
  uint64_t number = 0;
  if (size != access.site->size) [[unlikely]] {
    std::memcpy(&number, access.value.data(), size);
    return number;
  }
  // It lies in a Record, so the whole word can be read.
  std::memcpy(&number, access.value.data(), sizeof number);
  return number & ~uint64_t{0} >> (64 - 8 * size);
}

inline constexpr size_t kBatchRecords = 768;
/// With spare ones, so that no segment is cut by the end of a batch, nor any event's notices.
inline constexpr size_t kBatchCapacity = kBatchRecords + 256;

/// Records with these sites take no tick.
struct Notices {
  ReplaySite enter;    // a call from untraced code; for a function that resumes, with its id and frame
  ReplaySite leave;    // a return from untraced code
  ReplaySite newStack; // forget all calls; the value points at the StackNode that they were made under
  ReplaySite stamp;    // the value is the new stamp, and the address points at the running code's SourceLocation
};
inline constexpr Notices kNotices;
inline bool isNotice(const Site *site) { return site->location == nullptr; }

/// The site of a tick in which nothing is accessed.
extern const ReplaySite kIdleSite;

/// Up to this size, every record of a batch may hold a wide value without looking for room.
inline constexpr uint32_t kUncheckedValueBytes = 64;

struct CachedCallee {
  uint64_t token;
  const Function *function;
};
inline constexpr unsigned kCalleeCacheBits = 8;
inline constexpr unsigned kCalleeHashShift = 4;

/// Why an epoch stops early. It lives as long as the Trace.
struct EpochFailure {
  Epoch epoch;
  uint64_t doubtFrom = 0; // the tick of the last checkpoint that passed
  uint64_t endTick = 0;   // the first that could not be replayed
  std::string sentence;
};

struct SiteCount {
  const ReplaySite *site;
  uint64_t count;
};

/// Some records, with what is known of their epoch so far.
struct RecordBatch {
  std::span<const Record> records;
  uint64_t firstTick = 0;
  uint64_t endTick = 0;
  uint64_t uncertainFrom = kNever; // ticks from this one on may not have happened
  uint64_t checkedUntil = 0;       // a checkpoint has confirmed the ticks before this one
  bool endsEpoch = false;
  const EpochFailure *failure = nullptr;
  std::span<const SiteCount> siteCounts{}; // of the whole epoch, in the batch that ends it
};

class Machine;

/// Which call of a Watcher compiled code asks for. It is added to the address of the operation.
enum class Shown : uint8_t { Operation, Result, Entry, Call, Return };

struct Core {
  std::array<uint64_t, 7> watcherWords{}; // first, where they take the shortest instructions
  uint64_t *registers = nullptr;          // of the running function; during a call, where the callee's go
  uint64_t *registersEnd = nullptr;       // leaves room for any arguments beyond a frame that ends here
  const Op **calls = nullptr;             // past the innermost unfinished call; null stands for one by untraced code
  const Op **callsEnd = nullptr;

  Record *out = nullptr;
  Record *limit = nullptr; // compiled code stops before this record: for an event, or else at `stop`
  Record *stop = nullptr;
  uint64_t stopTick = 0; // the tick of `stop`
  uint8_t *wide = nullptr;
  uint64_t instructions = 0; // that the epoch has run so far

  // With Yield::Counts, `out` moves on but nothing is written there. The ticks that these three do not count are reads.
  uint64_t writes = 0;
  uint64_t idleTicks = 0;
  uint64_t libraryAccesses = 0;

  // With Yield::Sifted, `out` likewise only counts ticks, and the records that pass go to `kept`.
  Record *kept = nullptr;
  /// The records from here up to `kept` are only calls and frames. Those of a call are dropped again when it returns.
  Record *neededUntil = nullptr;
  uint64_t clockBias = 0; // added to `out`, it gives Record::clock
  uint64_t *siteCounts = nullptr;
  /// An access of `size` bytes is watched if `lastAddress - watchedFirst <= watchedReach[size]`.
  uint64_t watchedFirst = 0;

  uint8_t *mirror = nullptr;
  uint32_t missSum = 0;
  const void *nativeStack = nullptr; // as compiled code found it
  Machine *machine = nullptr;
  /// Runs an access that has no compiled code. Returns false if the interpreter has to go on with it.
  bool (*runAccess)(Core &, const Op &) = nullptr;
  /// Calls the OrderedWatcher, for an operation's address plus a Shown. Returns false if that failed.
  bool (*show)(Core &, uintptr_t) = nullptr;
  const Function *callee = nullptr; // for Shown::Call
  EventWindow events;
  std::array<CachedCallee, 1U << kCalleeCacheBits> callees{};
  std::array<uint64_t, kUncheckedValueBytes + 1> watchedReach{};

  CachedCallee &calleeFor(uint64_t token) { return callees[(token >> kCalleeHashShift) % callees.size()]; }
};

} // namespace memreel::replay
