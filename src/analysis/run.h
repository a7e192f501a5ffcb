// One ordered replay that feeds any number of analyses, on several cores.
//
//   Run replay(trace, options);
//   Top top;
//   Cache cache(cacheOptions);
//   RunSummary summary = run.feed({&top, &cache});
//   TopResult result = top.result(Grouping(run.contexts(), GroupBy::Line));
#pragma once

#include "analysis/analysis.h"
#include "names/source_search.h"
#include "query/filter.h"

namespace memreel::names {
class Names;
} // namespace memreel::names

namespace memreel::analysis {

struct RunOptions {
  query::FilterOptions filters;
  /// Start at `--from` even if an analysis needs history, and leave this many accesses from there uncounted.
  std::optional<uint64_t> warmUp;
  bool innermost = false; // charge lines in system headers to themselves
  Needs needs;            // besides those of the analyses; see needsOf(GroupBy)
  names::SourceSearch sources;
  unsigned jobs = 0; // zero: one for each core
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

  /// `advance` is told of the ticks that have been replayed. Passes on what an analysis throws. It may be called
  /// again: earlier contexts stay, and the new run adds its own.
  RunSummary feed(const std::vector<Analysis *> &analyses, const std::function<void(uint64_t)> &advance = {});

  const Trace &trace() const { return trace_; }
  const RunOptions &options() const { return options_; }
  const RunSummary &summary() const { return summary_; }
  /// Whether the trace has no gap, and all of it replayed.
  bool isComplete() const { return trace_.gaps().empty() && summary_.failures.empty(); }
  const Contexts &contexts() const { return contexts_; }
  /// Read when first asked for.
  const names::Names &names();

private:
  const Trace &trace_;
  RunOptions options_;
  std::unique_ptr<names::Names> names_;
  Contexts contexts_;
  RunSummary summary_;
};

} // namespace memreel::analysis
