// Reads the accesses of a trace that pass some filters, on all cores. Every question, analysis and export starts here.
//
//   Scan scan(trace, {.filters = filters, .jobs = jobs});
//   Reader reader = scan.read();
//   while (const Access *access = reader.next())
//     print(*access, reader.callStack());
//   warn(scan.failures());
//
// Filters on code and addresses, and tests of values, run inside the native code. Other threads then replay ahead of a
// reader, so a plain loop like this one uses every core. Where most accesses pass, the work is in the loop's body, so
// divide the scan into parts instead.
#pragma once

#include "scan/reader.h"
#include "scan/shard.h"
#include "support/scheduler.h"

#include <set>

namespace memreel::scan {

struct ScanOptions {
  FilterOptions filters{};
  /// Takes the place of the filters' `from` and `to`.
  std::optional<Range> range{};
  /// For each site that the filters allow, the values that may be of interest. Others may come too.
  std::function<ValueTest(const Site &)> values{};
  /// Sites whose accesses, in a part that is a whole epoch, may come as Reader::siteCounts instead of one by one.
  std::function<bool(const Site &)> onlyCounted{};
  /// Whether an epoch, given by its index, is worth replaying: for what an index can rule out.
  std::function<bool(size_t)> wantsEpoch{};
  /// If given, readers report no access, and each epoch is shown to a watcher instead. It needs `jobs` to be 1.
  std::optional<Watchers> watchers{};
  /// Takes the place of the sieve that the filters give.
  std::optional<Sieve> sieve{};
  Shard shard{};
  bool countsInstructions = false; // fills in Access::instructions
  bool seesEveryCall = false;      // for Reader::onCall, and for the call paths of allocations
  bool marksDoubtsLate = false;    // see Replayer::markDoubtsLate
  unsigned jobs = 0;
  /// Told of the ticks that have been replayed, from any thread.
  std::function<void(uint64_t)> advance{};
};

/// How a scan is divided. The parts depend only on the trace and the options, never on the number of threads.
enum class Split : uint8_t {
  /// Each part is one epoch of one stream, so threads that ran at the same time are not interleaved.
  ByEpoch,
  /// Each part is a range of the trace's order with every stream in it, so the parts in turn give just what `read`
  /// does. Where one stream runs at a time, these are its epochs too.
  ByTime,
  /// Each part is all of one stream: see Overlap.
  ByStream,
};

struct Part {
  Range range;
  std::vector<size_t> epochs; // the indices of those that have to be replayed, rising
  bool isOneStream = false;   // it leaves out what other streams did in the range
};

/// Any thread may use it. It must outlive its readers.
class Scan {
public:
  /// Throws Error if `from` or `to` names nothing in the trace.
  Scan(const Trace &trace, ScanOptions options);
  Scan(const Scan &) = delete;
  Scan &operator=(const Scan &) = delete;

  const Trace &trace() const { return trace_; }
  const ScanOptions &options() const { return options_; }
  const Range &range() const { return range_; }
  /// Whether the native code drops accesses.
  bool sifts() const { return replayer_->sifts(); }
  /// About how many ticks `advance` will be told of.
  uint64_t ticks() const;

  /// All of it, in an order that respects happens-before.
  Reader read() const;
  /// In the order in which they start.
  std::vector<Part> parts(Split split) const;
  /// One part, on the calling thread alone.
  Reader read(const Part &part) const;
  /// Reads the parts on all cores, and runs the merges that `work` returns in order: see support::parallelMerge.
  void forEachPart(Split split,
                   const std::function<support::Merge(size_t part, unsigned worker, Reader &reader)> &work) const;

  /// The instant after the first so many accesses, for a warm-up.
  Instant instantAfter(uint64_t accesses) const;
  /// A sentence for each epoch that any reader so far has had to leave early, in the order of the epochs.
  std::vector<std::string> failures() const;

private:
  friend class Reader;
  Sieve sieve(bool counts) const;
  std::vector<Part> partsByTime() const;
  bool mayOverlap(size_t epoch, const Range &range) const;
  void noteFailure(size_t epoch, const std::string &sentence) const;

  const Trace &trace_;
  ScanOptions options_;
  Range range_;
  std::vector<size_t> epochs_;
  WatchedAddresses watched_;
  std::optional<Replayer> replayer_;
  std::optional<Replayer> countingReplayer_;
  mutable std::mutex mutex_;
  mutable std::set<std::pair<size_t, std::string>> failures_; // each after the index of its epoch
};

} // namespace memreel::scan
