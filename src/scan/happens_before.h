// The one happens-before: vector clocks over the synchronisation that a trace records. Stamps cannot serve for this,
// since they order all that did not overlap in time, whether or not anything kept it apart.
//
//   HappensBefore order(trace);
//   for (each event of every stream, in the order of the trace)
//     order.see(stream, event);
//   ...
//   const ThreadTime then = order.timeOf(writer);            // at one access
//   order.clockOf(reader).follows(then) == Order::Unordered  // at a later one: a race
//
// It may start anywhere in a trace, for accesses from there on. To ask about two given accesses, see thread_order.h.
// Each process is on its own: threads of different processes are never ordered.
#pragma once

#include "replay/core.h"
#include "scan/vector_clock.h"

#include <memory>
#include <unordered_map>

namespace memreel::scan {

struct SyncEvent {
  enum Kind : uint8_t {
    Noted,
    AtomicLoad,
    AtomicStore,
    AtomicUpdate, // the store of a read-modify-write
    // Untraced code has run, or is about to, and may order threads in ways that the trace does not show.
    MayAcquire,
    MayRelease,
    Started,  // untraced code has called a function, with no traced call under way
    Finished, // that function has returned
    Returned, // any function has returned to untraced code
  };

  Kind kind = Noted;
  format::Note note = format::Note::None;
  format::MemoryOrder order = format::MemoryOrder::Unknown;
  uint64_t address = 0;
  uint64_t value = 0; // of an atomic access, its size
  /// Nothing is known of the untraced code, so it may even use the program's own locks and atomics.
  bool isUnknownCode = false;

  /// For the record of a note or an atomic access.
  static SyncEvent of(const replay::Record &record);
  /// Whether it starts or joins a thread, or belongs to a barrier or to OpenMP's teams and tasks.
  bool isStructure() const {
    return note >= format::Note::Spawning || note == format::Note::BarrierArrive || note == format::Note::BarrierDepart;
  }
};

class HappensBefore {
public:
  enum class Edges : uint8_t {
    All,
    Structure, // what keeps threads in phases, whatever their timing; not locks or atomics
  };

  explicit HappensBefore(const Trace &trace, Edges edges = Edges::All);
  ~HappensBefore();

  /// From now on, clocks hold only the present moment of this stream's thread, which makes each event cheap however
  /// many threads there are. With null they hold nothing yet. Call it before the first event, and perhaps once more.
  void followOnly(const Stream *stream);

  /// Returns whether the thread's clock or time has changed.
  bool see(const Stream &stream, const SyncEvent &event);
  /// A thread that has not been seen yet starts here.
  const VectorClock &clockOf(const Stream &stream);
  ThreadTime timeOf(const Stream &stream);
  /// Lets a thread's time stand for something other than a count of its releases. It never falls.
  void raiseTime(const Stream &stream, uint64_t time);

private:
  struct Thread;
  struct Process;

  Thread &threadOf(const Stream &stream);
  void start(Thread &thread, const Stream &stream);
  bool advance(Thread &thread);
  bool release(Thread &thread, VectorClock &to);
  bool publish(Thread &thread, VectorClock &to);
  bool seeAtomic(Thread &thread, const SyncEvent &event);
  bool seeObject(Thread &thread, const SyncEvent &event);
  bool seeStructure(Thread &thread, const SyncEvent &event);
  bool seeUntraced(Thread &thread, const SyncEvent &event);

  const Trace &trace_;
  Edges edges_;
  bool followsAll_ = true;
  uint64_t threadsStarted_ = 0;
  Thread *recent_ = nullptr;
  std::unordered_map<uint32_t, std::unique_ptr<Thread>> threads_;
  std::unordered_map<uint32_t, std::unique_ptr<Process>> processes_;
};

} // namespace memreel::scan
