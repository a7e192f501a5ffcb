// Places positions, marks and epochs in the one order of a trace, across streams and forks. Whatever a user gives for
// `--at`, `--from` or `--to` is resolved here.
#pragma once

#include "scan/instant.h"

#include <map>
#include <mutex>

namespace memreel::replay {
struct EpochFailure;
} // namespace memreel::replay

namespace memreel::scan {

/// The part of a trace from one instant up to another.
struct Range {
  Instant from = kStart;
  Instant before = kEnd;
  std::optional<Position> last{}; // the last tick that `--to` includes

  bool contains(Instant instant) const { return !(instant < from) && instant < before; }
};

/// An epoch that had a part in making a process's memory.
struct ScopedEpoch {
  size_t epoch = 0; // its index in Trace::epochs
  Instant start;
  Instant end;    // none of its accesses is later
  Instant before; // only those before this count
  bool endsStream = false;
};

/// Any thread may use it.
class Timeline {
public:
  explicit Timeline(const Trace &trace);

  const Trace &trace() const { return trace_; }
  bool hasThreads() const { return hasThreads_; }

  // These take a position or the name of a mark, and throw Error for one that is not in the trace.
  /// The last tick that counts for `--at`: a position's own, or the one before the first mark of that name.
  Position resolve(const std::string &text, std::string_view option = "--at") const;
  /// Both positions are included. Of several marks with its name, `from` is the first, and `to` the first after that.
  Range resolveRange(const std::optional<std::string> &from, const std::optional<std::string> &to) const;

  // With several streams, these replay an epoch, once. They throw Error for a stream that the trace does not have.
  /// Just before the position's tick.
  Instant before(Position position) const;
  /// Just after it. With no position, the end of the trace.
  Instant after(std::optional<Position> position) const;
  /// Of a mark, an allocation or a release, which all happen in the call that has the tick before their position.
  Instant ofEvent(Position position) const;
  /// Why a stamp that was given above may be too early: a sentence for each epoch that failed before the position.
  std::vector<std::string> failures() const;

  /// A process and, up to each fork, its ancestors: those whose accesses before `before` made its memory.
  std::map<uint32_t, Instant> lineage(uint32_t process, Instant before) const;
  /// The epochs of that lineage, in the order in which they started.
  std::vector<ScopedEpoch> epochsOf(uint32_t process, Instant before) const;
  /// A sentence for each stream of that lineage that has ticks between the two instants which the trace lacks.
  std::vector<std::string> holes(uint32_t process, Instant from, Instant before) const;
  /// Sharpens ScopedEpoch::end for a stream's last epoch. No other thread may use the timeline meanwhile.
  void setLastStamp(size_t epoch, uint64_t stamp);

private:
  struct StampChange {
    uint64_t tick;
    uint64_t stamp;
  };
  /// Ticks of a stream that the trace lacks. At the stream's end, `before` is kEnd.
  struct Hole {
    const Stream *stream;
    Instant from;
    Instant before;
  };

  const Mark &findMark(const std::string &name, std::string_view option, const Mark *after) const;
  const std::vector<StampChange> &stampsOf(size_t epoch, uint64_t tick) const;
  void findHoles(const Stream &stream);

  const Trace &trace_;
  bool hasThreads_ = false;
  std::vector<uint64_t> endStamps_; // by epoch
  std::vector<Hole> holes_;
  mutable std::mutex mutex_;
  mutable std::map<size_t, std::vector<StampChange>> stamps_; // by epoch
  mutable std::map<size_t, const replay::EpochFailure *> failedEpochs_;
  mutable std::map<size_t, std::string> failures_; // of those that failed before a position that was asked for
};

} // namespace memreel::scan
