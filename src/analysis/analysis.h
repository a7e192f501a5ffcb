// What an analysis is: something that sees every access of a trace, in batches. See run.h to run some.
//
//   void Writes::see(const Batch &batch) {
//     byContext_.resize(batch.contextCount);
//     for (const Touch &touch : batch.touches)
//       byContext_[touch.context] += touch.counted && touch.write;
//   }
//
// That one sees the whole trace in order, on one core at a time. To use every core, an analysis also says how the trace
// may be divided, and gives an observer to each worker thread: see Analysis::addWorker.
#pragma once

#include "analysis/contexts.h"
#include "analysis/global_address.h"
#include "format/callees.h"

#include <numeric>
#include <variant>

namespace memreel::analysis {

/// Each of these slows the replay, so it is done only if some analysis asks.
struct Needs {
  bool blocks = false;  // heap changes and escapes, and the placements and declarations of accesses to heap blocks
  bool objects = false; // all of that, the other placements, and Context::declaration, member and outer
  bool stacks = false;  // Context::path
  bool values = false;  // Batch::values
  bool ticks = false;   // Batch::ticks
  bool history = false; // the accesses before `--from`, which are not counted
  bool sums = false;    // Batch::times; only a Run sets this

  bool placements() const { return blocks || objects; }
  Needs operator|(const Needs &other) const {
    return {blocks || other.blocks, objects || other.objects, stacks || other.stacks,
            values || other.values, ticks || other.ticks,     history || other.history};
  }
};

/// One access. Its size is never zero, and its last address does not wrap.
struct Touch {
  uint64_t address;
  uint32_t context;
  uint16_t size;
  bool write;
  /// It passes the filters. One that does not still changes an analysis's state, but adds to none of its counts.
  bool counted;
};

/// Where the first byte of an access lies. All is zero if it lies in no known object.
struct Placement {
  uint64_t objectAddress; // with the process, this tells live objects apart
  uint32_t outerOffset;   // within the instance of Context::outer, if there is one
  uint16_t recordOffset;  // within the instance of Context::member's record, if there is one; at most 65,535
  uint16_t sizeInObject;  // less than the access's size if that runs past the object's end
};

/// An allocation, a release, or the mapping or unmapping of memory.
struct HeapChange {
  HeapEventKind kind = HeapEventKind::Allocate;
  bool isResize = false;  // half of a `realloc`, whose release comes just before its allocation
  bool byLibrary = false; // untraced code allocated the block for itself
  uint32_t process = 0;
  uint64_t address = 0;
  uint64_t size = 0; // of a release too, unless the trace lacks the allocation
  Position position;
  const SourceLocation *caller = nullptr;
  const names::Declaration *declaration = nullptr; // null if the trace lacks the allocation
  const CallPath *path = nullptr;                  // only of an allocation

  /// Or maps.
  bool allocates() const {
    return kind == HeapEventKind::Allocate || kind == HeapEventKind::PoolAllocate || kind == HeapEventKind::Map;
  }
};

/// The library has changed some bytes with no access in the trace, as when it takes a lock.
struct LibraryWrite {
  Touch touch;
  Placement placement;
  bool isOfLock;
};

/// Untraced code was given a pointer into an object, and may have read any of it.
struct Escape {
  uint64_t objectAddress;
  uint64_t objectSize;
  const names::Declaration *declaration;
};

/// A thread is started or joined, or passes a barrier or one of OpenMP's constructs. See scan::SyncEvent.
struct PhaseChange {
  format::Note note;
  uint64_t address;
  uint64_t value;
};

/// What only a simulated cache needs to know.
struct CacheHint {
  enum Kind : uint8_t {
    Prefetch,  // of `touch`, which is not counted
    Streaming, // the next touch goes past the caches
  } kind;
  Touch touch{};
};

/// What happens between two accesses. All but a HeapChange are of the batch's stream.
struct Event {
  uint32_t touchesBefore; // in its batch
  uint64_t tick;          // zero for a HeapChange
  std::variant<HeapChange, LibraryWrite, Escape, PhaseChange, CacheHint> what;
};

/// Accesses of one stream, with no access of another in between. It may have events and no access.
struct Batch {
  std::span<const Touch> touches;
  // With an entry for each touch, if they were asked for.
  const Placement *placements = nullptr;
  const uint64_t *values = nullptr; // up to 8 bytes, the value with zeros above it; else an offset in `wideValues`
  const uint64_t *ticks = nullptr;
  const uint32_t *times = nullptr; // see Analysis::takesSums
  const uint8_t *wideValues = nullptr;
  std::span<const Event> events;

  const Contexts *contexts = nullptr;
  uint32_t contextCount = 0; // above every id that this observer has seen; it never falls
  uint32_t process = 0;
  uint32_t pid = 0;
  uint32_t thread = 0;
  uint32_t stream = 0;
  uint32_t epoch = 0;      // its index in Trace::epochs
  bool inWindow = true;    // false before `--from` and during the warm-up
  bool followsGap = false; // accesses are missing before it: the trace lacks them, or their epoch did not replay

  std::span<const uint8_t> value(size_t i) const {
    const size_t size = touches[i].size;
    return {size <= sizeof *values ? reinterpret_cast<const uint8_t *>(values + i) : wideValues + values[i], size};
  }

  /// How many accesses some of the touches stand for.
  uint64_t accessesIn(size_t begin, size_t end) const {
    return times ? std::reduce(times + begin, times + end, uint64_t{0}) : end - begin;
  }

  /// Goes through it in order. Calls `seeTouches(begin, end)` for the touches between two events, and `seeEvent` with
  /// each alternative of Event::what.
  template <class SeeTouches, class SeeEvent>
  void forEachInOrder(const SeeTouches &seeTouches, const SeeEvent &seeEvent) const {
    size_t begin = 0;
    for (size_t i = 0; i <= events.size(); ++i) {
      const size_t end = i < events.size() ? events[i].touchesBefore : touches.size();
      if (begin != end)
        seeTouches(std::exchange(begin, end), end);
      if (i < events.size())
        std::visit(seeEvent, events[i].what);
    }
  }
};

/// Sees the whole trace, or one part of it after another. Its calls come one at a time, but from any thread.
class Observer {
public:
  virtual ~Observer() = default;

  virtual void see(const Batch &batch) = 0;
  /// After the last batch of the trace or, for a worker's observer, of each part.
  virtual void finish() {}
};

/// Takes the work that an observer of a part has to leave until all earlier parts are done.
class Merges {
public:
  virtual ~Merges() = default;
  /// Merges run one at a time, in the order of the trace. `bytes` is what this one holds until it has run: while too
  /// much is waiting, this call waits too.
  virtual void add(std::function<void()> merge, size_t bytes) = 0;
};

/// How the trace may be divided among workers. Each is stricter than the one before.
enum class Division : uint8_t {
  ByEpoch, // a part is one epoch of one stream
  ByTime,  // a part is a range of the trace's order, with every stream in it
  None,
};

/// If every analysis of a run allows a division, only their workers' observers see batches. Otherwise only the analyses
/// themselves do. Either way `finish` is called at the end, and the result must be the same.
class Analysis : public Observer {
public:
  virtual Needs needs() const = 0;
  virtual Division division() const { return Division::None; }
  /// If so, and the trace has threads, it gets a pass of its own in which they overlap as they would on cores of their
  /// own: see scan::Overlap. Heap changes then come in no useful order.
  virtual bool wantsOverlap() const { return false; }
  /// If every analysis of a run does, and needs only `blocks`, its batches may have `times`. One touch then stands for
  /// that many accesses of its site to its block, or to none, between two heap changes, and has the first's context.
  virtual bool takesSums() const { return false; }
  /// An observer for one worker thread, which the analysis owns. Which parts it gets varies from run to run, and so do
  /// the ids of contexts, so no result may depend on either.
  virtual Observer *addWorker(Merges &) { return nullptr; }
};

} // namespace memreel::analysis
