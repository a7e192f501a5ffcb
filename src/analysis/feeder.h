// Turns what a scan reads into the batches that analyses see.
#pragma once

#include "analysis/block.h"
#include "analysis/context_finder.h"
#include "analysis/repeat_finder.h"
#include "analysis/run.h"
#include "names/scene.h"
#include "scan/machine_traffic.h"
#include "scan/reader.h"

namespace memreel::analysis {

/// Belongs to one worker.
class Feeder {
public:
  /// `names` may be null unless placements are needed.
  Feeder(const RunOptions &options, const Needs &needs, Contexts &contexts, const names::Names *names,
         BlockOutlet &outlet);

  /// Reads to the end, and publishes all of it. Accesses are counted only `inWindow`.
  void feed(scan::Reader &reader, bool inWindow);
  // The same in steps.
  void start(scan::Reader &reader, bool inWindow);
  /// Reads until it has published a block or two. Returns false at the end, once it has published all.
  bool feedMore();
  /// Adds the accesses that it has fed so far.
  void addCountsTo(RunSummary &summary) const;

private:
  enum class Naming : uint8_t { None, Blocks, SummedBlocks, Objects };

  template <Naming With, bool WithExtras>
  bool feedRuns();
  template <Naming With, bool WithExtras>
  void takeRun(scan::Walker &walker);
  template <Naming With>
  [[gnu::always_inline]] inline Placement place(ContextFinder::Entry &entry, const scan::Record &record, uint32_t size,
                                                uint32_t touch = RepeatFinder::kNone);
  /// Brings the entry up to date with the calls. `path` is theirs, or null if it is yet to be found. Returns the site's
  /// size, which is zero if it varies.
  uint32_t prepare(ContextFinder::Entry &entry, const scan::Record &record, scan::Walker &walker,
                   const CallPath *&path);
  template <Naming With>
  void takeEvent(const scan::Record &record, scan::Walker &walker);
  /// For an access of no fixed size. Returns the size, or zero if the machine touches nothing.
  uint32_t takeUnusual(const scan::Record &record, scan::Walker &walker);
  uint64_t valueOf(const scan::Record &record, uint32_t size);

  bool isBatchFor(const scan::Walker &walker) const;
  void openBatch(const scan::Walker *walker);
  void closeBatch();
  void publishBlock();
  void addHeapChange(const HeapChange &change);
  void addEvent(uint64_t tick, const decltype(Event::what) &what);

  const Needs needs_;
  const bool filtersAddresses_;
  scan::Filter filter_;
  const Contexts &contexts_;
  ContextFinder finder_;
  RepeatFinder repeats_;
  std::optional<names::Scene> scene_;
  BlockOutlet &outlet_;
  RunSummary counts_;

  scan::Reader *reader_ = nullptr;
  bool inWindow_ = true;
  uint64_t gapCount_ = 0; // the reader's, when the last batch was opened

  Block *block_ = nullptr; // null between two blocks
  size_t filled_ = 0;      // touches in it
  size_t wideBytes_ = 0;   // in use of its wide values

  // The open batch.
  std::optional<Batch> batch_;
  const replay::EpochEntry *epoch_ = nullptr;
  size_t firstTouch_ = 0;
  size_t firstEvent_ = 0;
  std::vector<size_t> eventCounts_; // of the block's closed batches
  bool isUncertain_ = false;
  scan::UntouchedPages untouched_;
};

} // namespace memreel::analysis
