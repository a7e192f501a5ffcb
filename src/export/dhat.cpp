#include "cli/console.h"
#include "export/dhat_profile.h"
#include "export/formats.h"
#include "output/text.h"

#include <algorithm>

namespace memreel::cli {
namespace {

/// As for `memreel heap`, the other filters choose blocks.
analysis::RunOptions replayOptionsOf(const ExportRequest &request) {
  analysis::RunOptions options;
  options.filters.from = request.filters.from;
  options.filters.to = request.filters.to;
  options.filters.reads = request.filters.reads;
  options.filters.writes = request.filters.writes;
  options.jobs = request.reading.jobs;
  return options;
}

uint32_t pidOf(const Trace &trace, const ExportRequest &request) {
  if (!request.filters.pids.empty())
    return request.filters.pids.front();
  return trace.processes().empty() ? 0 : trace.processes().front().pid;
}

} // namespace

ExportTotals exportDhat(const Trace &trace, const ExportRequest &request, Destination &destination) {
  analysis::Run run(trace, replayOptionsOf(request));
  analysis::Heap heap(run, {analysis::GroupBy::Stack, request.filters, true});
  std::optional<Progress> progress(std::in_place, "replaying", query::countTicks(trace));
  const analysis::RunSummary summary = run.feed({&heap}, [&](uint64_t ticks) { progress->advance(ticks); });
  progress.reset();

  ExportTotals totals;
  for (const std::string &failure : summary.failures)
    noteFailure(request, failure, totals);
  const analysis::HeapResult result = heap.result();
  totals.accesses = summary.counted;
  totals.uncertain = summary.uncertain;
  totals.blocks = result.total.allocated.blocks;
  if (std::ranges::any_of(result.rows, &analysis::HeapRow::pool))
    warn("blocks from memreel_allocated lie inside other memory, so they are left out; `memreel heap` lists them");
  if (result.processes > 1)
    warn("the heaps of several processes are added up; choose one with --pid");

  std::string title = output::commandLine(trace.recording().command);
  if (!request.filters.selectsAll())
    title += " (filtered)";
  if (!trace.gaps().empty() || totals.failedEpochs != 0)
    title += " (incomplete: the trace lacks part of the run)";
  destination.write(output::dhatProfile(result, title, pidOf(trace, request)));
  return totals;
}

} // namespace memreel::cli
