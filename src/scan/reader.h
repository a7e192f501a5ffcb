// Merges the walkers of several streams by their stamps, within a range. A Scan (scan.h) makes readers.
#pragma once

#include "scan/filter.h"
#include "scan/timeline.h"
#include "scan/walker.h"

namespace memreel::scan {

class ReadAhead;
class Scan;
struct Part;

/// Something that happens at instants of its own, between accesses: the heap's events.
class Interleaved {
public:
  virtual ~Interleaved() = default;
  /// Does all that precedes `now`. `walker` stands there, or is null at the end of the range. Returns the tick of that
  /// stream at which to call again if its stamp stays the same, or kNever.
  virtual uint64_t catchUp(Instant now, Walker *walker) = 0;
};

/// Belongs to one thread at a time.
class Reader {
public:
  Reader(const Reader &) = delete;
  Reader &operator=(const Reader &) = delete;
  ~Reader();

  /// The next access that passes the filters, valid until the next call, or null at the end. An epoch that fails gives
  /// all that came before the failure, and is named in Scan::failures.
  const Access *next() {
    const Access *access = plain_ ? plain_->takeAccessIfNext() : nullptr;
    return access ? access : search();
  }
  /// For reading in bulk: a walker whose next ticks lie in the range and in a chosen thread, or null at the end. Take
  /// some with Walker::takeTicks. Their accesses have not been put to the other filters.
  Walker *nextRun();

  // These describe the last access.
  Instant instant() const { return running_ ? running_->instant() : now_; }
  CallStack callStack() const { return running_ ? running_->callStack() : CallStack(); }
  const CallPath &callPath() const { return running_ ? running_->calls().path() : replay::CallPaths::root(); }
  /// Null before the first access and after the last.
  Walker *running() const { return running_; }

  // Call these before reading.
  /// Called as a traced function starts in the range and in a chosen thread. See ScanOptions::seesEveryCall.
  void onCall(Cursor::CallVisitor visit);
  void interleave(Interleaved *events) { interleaved_ = events; }
  /// Called for each event of a walker other than a tick, before the reader acts on it.
  void onEvent(std::function<void(Walker &, Event)> visit) { onEvent_ = std::move(visit); }

  const Trace &trace() const;
  /// For a reader of one stream's epochs, it starts no earlier than those do.
  const Range &range() const { return range_; }
  bool sifts() const { return replayer_.sifts(); }
  /// Another stream as its last turn left it, or null if it has no frames. Nothing if this reader does not follow it.
  std::optional<const Walker *> waiting(uint32_t stream) const;
  /// Adds to Scan::failures, for what is interleaved.
  void addFailure(const std::string &sentence) const;
  /// Rises wherever ticks are missing: after a failure, and where the trace lacks epochs.
  uint64_t gapCount() const { return gapCount_; }
  /// Those of this reader's epochs so far.
  const std::vector<const replay::EpochFailure *> &failures() const { return failures_; }
  /// Once all has been read: see ScanOptions::onlyCounted.
  const std::vector<replay::SiteCount> &siteCounts() const { return siteCounts_; }

private:
  friend class Scan;
  friend class Cursor::Source;
  struct Track;

  Reader(const Scan &scan, const Part &part, const Replayer &replayer, unsigned jobs);

  std::unique_ptr<EpochReplay> startReplay(const replay::EpochEntry &epoch) const;
  const Access *search();
  bool takeTurn();
  void endTurn(bool goesOn);
  void attend();
  uint64_t catchUp(Instant now);
  void endEpoch();
  void noteFailure(const Walker &walker);
  void finish();

  Walker *plain_ = nullptr; // the running stream, while all of its accesses pass
  Walker *running_ = nullptr;
  Track *track_ = nullptr; // that of `running_`
  bool isInRange_ = false;

  const Scan &scan_;
  const Replayer &replayer_;
  Range range_;
  Instant now_;
  Filter filter_;
  Interleaved *interleaved_ = nullptr;
  Cursor::CallVisitor onCall_;
  std::function<void(Walker &, Event)> onEvent_;
  bool followsWholeStreams_ = false; // no epoch of a stream that it reads is left out
  bool followsWholeRange_;           // it is not just one stream's share of the range
  bool stopsAtFailures_ = false;     // `next` then gives null at each, for a Cursor to throw it
  bool isFinished_ = false;

  std::unique_ptr<ReadAhead> readAhead_;
  std::vector<Track> tracks_;                      // by stream id
  std::vector<std::pair<uint64_t, size_t>> turns_; // a heap of stamps and tracks, with the lowest first
  uint64_t gapCount_ = 0;
  std::vector<const replay::EpochFailure *> failures_;
  std::vector<replay::SiteCount> siteCounts_;
};

} // namespace memreel::scan
