// Runs any number of analyses over a trace, in one pass and on all cores.
//
//   Run run(trace, options);
//   Top top;
//   Cache cache(run, cacheOptions);
//   run.feed({&top, &cache});
//   TopResult result = top.result(Grouping(run.contexts(), GroupBy::Line));
//
// If every analysis allows it, the trace is divided into parts, and each worker replays and analyses its own. Otherwise
// one thread replays in order, and the analyses follow it on the other cores: see pipeline.h.
#pragma once

#include "analysis/analysis.h"
#include "names/source_search.h"
#include "scan/filter.h"

namespace memreel::names {
class Names;
} // namespace memreel::names

namespace memreel::analysis {

struct RunOptions {
  scan::FilterOptions filters{};
  /// Start at `--from` even if an analysis needs history, and leave this many accesses from there uncounted.
  std::optional<uint64_t> warmUp{};
  bool innermost = false; // charge lines in system headers to themselves
  Needs needs{};          // besides those of the analyses; see needsOf(GroupBy)
  names::SourceSearch sources{};
  std::vector<std::string> allocators{}; // see names::lookPastAllocators
  unsigned jobs = 0;                     // zero: one for each core
};

struct RunSummary {
  uint64_t seen = 0; // accesses, counted or not
  uint64_t counted = 0;
  uint64_t uncertain = 0;            // of the counted ones
  std::vector<std::string> failures; // a sentence for each epoch that was left where it stopped replaying
};

/// Results point into this and into the trace, so both must outlive them.
class Run {
public:
  Run(const Trace &trace, RunOptions options);
  ~Run();

  /// `advance` is told of the ticks that have been replayed, from any thread. Passes on what an analysis throws. It may
  /// be called again for other analyses, and contexts then keep their ids.
  void feed(const std::vector<Analysis *> &analyses, const std::function<void(uint64_t)> &advance = {});

  const Trace &trace() const { return trace_; }
  const RunOptions &options() const { return options_; }
  const Contexts &contexts() const { return contexts_; }
  /// Read when first asked for.
  const names::Names &names();
  /// Of the last `feed`.
  const RunSummary &summary() const { return summary_; }
  /// Whether the trace has no gap, and all of it replayed.
  bool isComplete() const { return trace_.gaps().empty() && summary_.failures.empty(); }

private:
  struct Stage;
  std::vector<Stage> stagesFor(const Needs &needs, const std::function<void(uint64_t)> &advance) const;
  void feedOverlapped(const std::vector<Stage> &stages, const std::vector<Analysis *> &analyses, Needs needs);
  void feedInOrder(const std::vector<Stage> &stages, const std::vector<Analysis *> &analyses, const Needs &needs);
  void feedInParts(const std::vector<Stage> &stages, const std::vector<Analysis *> &analyses, const Needs &needs,
                   Division division);

  const Trace &trace_;
  RunOptions options_;
  std::unique_ptr<names::Names> names_;
  Contexts contexts_;
  RunSummary summary_;
};

} // namespace memreel::analysis
