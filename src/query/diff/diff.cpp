#include "query/diff/diff.h"

#include "query/diff/comparer.h"
#include "scan/stacks.h"
#include "scan/timeline.h"
#include "support/scheduler.h"

#include <algorithm>
#include <fmt/core.h>

namespace memreel::query {
namespace {

constexpr std::array kRunNames{"first", "second"};

/// Where each stream of a run is compared from. A stream that is missing here is left out.
using StartTicks = std::map<uint32_t, uint64_t>;

StartTicks firstTicksIn(const Trace &trace, const std::string &function) {
  scan::FilterOptions filters;
  filters.functions = {function};
  const auto isInside = [&](const Site &site) { return scan::Filter(filters).matchesCall(site.location); };
  const auto test = [&](const Site &site) {
    return scan::SiteTest{isInside(site) ? scan::SiteTest::Keep : scan::SiteTest::Drop};
  };
  const scan::Replayer replayer(trace, scan::Sieve{test, false});
  StartTicks starts;
  for (const Stream &stream : trace.streams()) {
    if (trace.contents().epochsOf(stream.id).empty())
      continue;
    scan::Walker walker(replayer, trace.contents().epochsOf(stream.id));
    for (scan::Event event; !starts.contains(stream.id) && (event = walker.advance()) != scan::Event::End;)
      if (event == scan::Event::Tick && isInside(walker.takeTick()))
        starts[stream.id] = walker.instant().tick;
  }
  return starts;
}

/// A stream starts where it first comes to the mark or function. One that never does counts if it began later.
StartTicks findStarts(const scan::Timeline &timeline, const std::optional<std::string> &start, size_t run) {
  const Trace &trace = timeline.trace();
  StartTicks starts;
  for (const Mark &mark : trace.marks())
    if (mark.name == start)
      starts.emplace(mark.position.stream, mark.position.tick);
  if (start && starts.empty())
    starts = firstTicksIn(trace, *start);
  if (start && starts.empty())
    throw Error(fmt::format("the {} run has no mark '{}', and ran no function of that name; `memreel info` lists the "
                            "marks, and `memreel top --by function` the functions",
                            kRunNames[run], *start));
  uint64_t earliest = start ? UINT64_MAX : 0;
  for (const auto &[stream, tick] : starts)
    earliest = std::min(earliest, timeline.before({stream, tick}).stamp);
  for (const Stream &stream : trace.streams())
    if (const auto epochs = trace.contents().epochsOf(stream.id); !epochs.empty() && epochs.front()->stamp >= earliest)
      starts.emplace(stream.id, epochs.front()->epoch.firstTick);
  return starts;
}

void addDoubts(Comparer &comparer) {
  Comparison &comparison = comparer.comparison;
  for (size_t run = 0; run < 2; ++run)
    for (const auto *sentences : {&comparer.trace(run).gaps(), &comparer.view(run).failures()})
      for (const std::string &sentence : *sentences)
        comparison.doubts.push_back(fmt::format("in the {} run, {}", kRunNames[run], sentence));
  if (comparison.accesses == 0 && comparison.differences.empty())
    comparison.doubts.emplace_back("no access was compared; check that the code of interest is instrumented, and that "
                                   "recording was not paused while it ran");
  if (!comparison.undecided.empty())
    comparison.doubts.emplace_back("some addresses in memory without a name are whole pages apart; record both runs "
                                   "under `setarch -R` to tell that from address randomisation");
}

} // namespace

Comparison compareRuns(Runs runs, const DiffOptions &options) {
  const std::vector<StreamPair> pairs = pairStreams(runs[0]->trace(), runs[1]->trace());
  const auto comparer = std::make_unique<Comparer>(runs, options);
  Comparison &comparison = comparer->comparison;
  comparison.sameBuild = areOneBuild(runs[0]->trace(), runs[1]->trace());
  if (options.onlyAddresses && !comparison.sameBuild)
    throw Error("the traces are of different builds, whose paths cannot be lined up; record one build with two inputs");
  std::array<StartTicks, 2> starts;
  support::parallelFor(2, options.jobs,
                       [&](size_t run) { starts[run] = findStarts(runs[run]->timeline(), options.start, run); });

  std::multimap<uint64_t, Difference> byStamp;
  for (StreamPair streams : pairs) {
    for (size_t run = 0; run < 2; ++run)
      streams[run] = streams[run] && starts[run].contains(streams[run]->id) ? streams[run] : nullptr;
    if (!streams[0] && !streams[1]) {
      ++comparison.threadsLeftOut;
    } else if (!streams[0] || !streams[1]) {
      byStamp.emplace(replay::kNever, lackOfThread(runs, streams));
    } else {
      const Ticks from{starts[0].at(streams[0]->id), starts[1].at(streams[1]->id)};
      comparer->addresses.begin(streams, from);
      if (options.onlyAddresses)
        listDependentLines(*comparer, from);
      else if (std::optional<Difference> difference = findFirstDifference(*comparer))
        byStamp.emplace(comparer->view(0).stamp(), std::move(*difference));
    }
  }
  for (auto &[stamp, difference] : byStamp) {
    if (const std::optional<Position> &position = difference.runs[0].position;
        position && difference.stack.frames.empty() && difference.kind != DifferenceKind::Thread)
      difference.stack = scan::callsBefore(runs[0]->trace(), *position, difference.location).stack;
    comparison.differences.push_back(std::move(difference));
  }
  addDoubts(*comparer);
  return std::move(comparison);
}

} // namespace memreel::query
