// The accesses of a trace that pass the filters, in order, in parts that can be read at the same time.
#pragma once

#include "query/filter.h"
#include "query/timeline.h"

namespace memreel::query {

Range rangeOf(const Timeline &timeline, const FilterOptions &options);

class Selection {
public:
  /// Throws Error if `from` or `to` names nothing in the trace.
  Selection(const Trace &trace, const FilterOptions &options);

  /// Reads one part.
  class Reader {
  public:
    /// Null at the end. An epoch that cannot be replayed is left where it fails, and named in `failures`.
    const Access *next();
    bool isDone() const { return done_; }
    CallStack callStack() const { return cursor_->callStack(); }
    /// To ask for more than accesses, before the first `next`.
    Cursor &cursor();
    const std::vector<std::string> &failures() const { return failures_; }

  private:
    friend class Selection;
    Reader(const Selection &selection, const Epoch *epoch);
    const Access *nextInRange();

    const Selection &selection_;
    const Epoch *epoch_; // null if all streams are merged
    Filter filter_;
    std::optional<Cursor> cursor_;
    bool reachedEnd_ = false;
    bool done_ = false;
    std::vector<std::string> failures_;
  };

  /// All parts as one.
  Reader whole() const { return {*this, nullptr}; }
  /// Whether each epoch can be read by itself: not if `from` or `to` has to be placed among several streams.
  bool splitsByEpoch() const { return onlyStream_ || (!options_.from && !options_.to); }
  /// Only if it splits by epoch.
  Reader only(const Epoch &epoch) const { return {*this, &epoch}; }
  /// The parts are the trace's epochs if one stream is selected. Otherwise the order spans streams and there is one.
  size_t partCount() const { return onlyStream_ ? trace_.epochs().size() : 1; }
  /// Calls `work` for each part, starting them in order, from `jobs` threads (zero: one for each core).
  void forEachPart(const std::function<void(size_t, Reader &)> &work, unsigned jobs = 0) const;

private:
  void findEnd(Position to, bool included);

  const Trace &trace_;
  const FilterOptions &options_;
  std::optional<uint32_t> onlyStream_;
  std::optional<Position> from_;
  std::optional<Position> end_; // for merged streams, that of an access
  bool endIncluded_ = false;
  bool empty_ = false;
};

} // namespace memreel::query
