// What the analysis commands have in common.
//
//   AnalysisOptions options;
//   addAnalysisOptions(arguments, options);
//   addGrouping(arguments, options);
//   arguments.parse();
//   AnalysisRun run(options);
//   run.feed({&top});
//   TopResult result = top.result(run.grouping());
//   return options.reading.json ? run.answer(topJson(result, options.top)) : run.answer(topText(result, options.top));
#pragma once

#include "analysis/run.h"
#include "analysis/wording.h"
#include "cli/reading.h"

namespace memreel::cli {

struct AnalysisOptions {
  ReadingOptions reading;
  analysis::RunOptions run;
  analysis::GroupBy by = analysis::GroupBy::Line;
  size_t top = 10; // SIZE_MAX for all
};

/// TRACE, --json, --jobs, --top, --innermost and the filters. The help gives `options.top` as the default.
void addAnalysisOptions(Arguments &arguments, AnalysisOptions &options);
/// --by. The help gives `options.by` as the default.
void addGrouping(Arguments &arguments, AnalysisOptions &options);
/// --warm-up.
void addWarmUp(Arguments &arguments, AnalysisOptions &options);
/// --sort, which takes one of `names` and gives its index. The help gives the first as the default.
void addSorting(Arguments &arguments, std::vector<std::string> names, const std::function<void(size_t)> &take);

/// Opens the trace, and warns of what it lacks.
class AnalysisRun {
public:
  explicit AnalysisRun(const AnalysisOptions &options);

  /// Replays with progress, and warns of epochs that fail and of missing debug information.
  void feed(const std::vector<analysis::Analysis *> &analyses, const std::string &label = "analysing");

  const Trace &trace() const { return trace_; }
  analysis::Run &run() { return run_; }
  // After `feed`.
  const analysis::RunSummary &summary() const { return run_.summary(); }
  analysis::Grouping grouping() const { return {run_.contexts(), by_}; }
  /// Whether the trace has no gap, and all of it replayed.
  bool complete() const { return run_.isComplete(); }
  /// These print, and return the exit status: 1 if an epoch failed or no access was counted. JSON gains `complete`.
  int answer(const std::string &text) const;
  int answer(output::Json json) const;

private:
  int status() const;

  Trace trace_;
  analysis::Run run_;
  analysis::GroupBy by_;
  bool warned_ = false;
};

} // namespace memreel::cli
