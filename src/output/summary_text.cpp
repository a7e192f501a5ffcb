#include "output/summary.h"
#include "output/text.h"
#include "replay/contents.h"

#include <algorithm>
#include <cstring>
#include <fmt/core.h>

namespace memreel::output {
namespace {

/// Of each kind. Threads that did not end well are always listed.
constexpr size_t kMaxListed = 20;

std::string row(std::string_view label, std::string_view text) { return fmt::format("{:<11}{}\n", label, text); }

std::string rest(size_t count, std::string_view indent = "  ") {
  return count <= kMaxListed ? ""
                             : fmt::format("{}and {} more; --json lists all\n", indent, grouped(count - kMaxListed));
}

template <class List, class Describe>
std::string listing(std::string_view title, const List &list, Describe describe) {
  std::string text = list.empty() ? "" : fmt::format("\n{}\n", title);
  for (size_t i = 0; i < std::min(list.size(), kMaxListed); ++i)
    text += fmt::format("  {}\n", describe(list[i]));
  return text + rest(list.size());
}

std::string signalName(uint32_t signal) {
  const char *name = sigabbrev_np(static_cast<int>(signal));
  return name ? fmt::format("SIG{}", name) : fmt::format("signal {}", signal);
}

std::string describeEnding(const Stream &stream) {
  std::string by = stream.signal != 0 ? " by " + signalName(stream.signal) : "";
  switch (stream.ending) {
  case Ending::Settled:
    return "ended" + by;
  case Ending::Abrupt:
    return "was stopped" + by + " while running, so its last few accesses are uncertain";
  case Ending::Fault:
    return "ended" + by + (stream.faultAddress ? fmt::format(" on an access to {:#x}", *stream.faultAddress) : "");
  case Ending::Derailed:
    return "could not be followed to its end";
  case Ending::Missing:
    break;
  }
  return "has no end in this trace";
}

bool endedBadly(const query::ThreadTotals &thread) {
  return thread.ending->signal != 0 || thread.ending->ending == Ending::Fault ||
         thread.ending->ending == Ending::Derailed;
}

std::string describeThreads(const std::map<uint32_t, query::ThreadTotals> &threads) {
  std::string text;
  size_t plain = 0;
  for (const auto &[id, thread] : threads)
    if (endedBadly(thread) || ++plain <= kMaxListed)
      text += fmt::format("    thread {}: {}, {}\n", id, counted(thread.accesses, "access", "accesses"),
                          describeEnding(*thread.ending));
  return text + rest(plain, "    ");
}

std::string describeProcesses(const Trace &trace, const query::Census &census) {
  std::string text = trace.processes().empty() ? "" : "\nProcesses\n";
  size_t plain = 0;
  const std::map<uint32_t, query::ThreadTotals> none;
  for (const Process &process : trace.processes()) {
    auto found = census.threads.find(process.id);
    const auto &threads = found == census.threads.end() ? none : found->second;
    if (std::ranges::none_of(threads, [](const auto &entry) { return endedBadly(entry.second); }) &&
        ++plain > kMaxListed)
      continue;
    auto parent = std::ranges::find(trace.processes(), process.forkedFrom, &Process::id);
    std::string origin = parent == trace.processes().end() ? "" : fmt::format(", forked from {}", parent->pid);
    text += fmt::format("  pid {} ({}{}){}{}\n", process.pid, process.architecture, origin,
                        process.arguments.empty() ? "" : ": ", commandLine(process.arguments));
    text += describeThreads(threads);
  }
  return text + rest(plain);
}

std::string describeAccesses(const query::Census &census) {
  const EpochSummary &total = census.total;
  std::string text = fmt::format("{}: {}, {}", grouped(census.accesses()), counted(total.reads, "read"),
                                 counted(total.writes, "write"));
  if (total.library != 0)
    text += fmt::format("; {} by the C library", grouped(total.library));
  if (total.uncertain != 0)
    text += fmt::format("; {} uncertain", grouped(total.uncertain));
  return text;
}

std::string describeHeap(const query::HeapTotals &heap) {
  std::string text = fmt::format("{} ({}), {}", counted(heap.allocations, "allocation"), byteSize(heap.allocatedBytes),
                                 counted(heap.releases, "release"));
  if (heap.mappings != 0)
    text += fmt::format(", {} ({})", counted(heap.mappings, "mapping"), byteSize(heap.mappedBytes));
  if (heap.poolAllocations != 0)
    text += ", " + counted(heap.poolAllocations, "pool allocation");
  return text;
}

std::string problems(const Trace &trace, const query::Census &census) {
  return listing("Gaps", trace.gaps(), printable) + listing("Failures", census.failures, printable);
}

/// The first few places for each reason, so that a common one hides no other.
std::string describeUntracedCode(const Trace &trace) {
  constexpr size_t kPlacesShown = 3;
  std::map<std::string_view, std::vector<const SourceLocation *>> placesByReason;
  for (const UntracedCode &code : trace.untracedCode())
    placesByReason[code.reason].push_back(code.location);
  std::string text = placesByReason.empty() ? "" : "\nCode whose accesses are not traced\n";
  for (const auto &[reason, places] : placesByReason) {
    for (const SourceLocation *place : std::span(places).first(std::min(places.size(), kPlacesShown)))
      text += fmt::format("  {} in {}\n", printable(reason), describe(*place));
    if (places.size() > kPlacesShown)
      text += fmt::format("  {} in {}; --json lists all\n", printable(reason),
                          counted(places.size() - kPlacesShown, "more place"));
  }
  return text;
}

std::string_view completeness(const Trace &trace, const query::Census &census) {
  if (!census.complete)
    return "incomplete, as said below";
  return mayLackPrograms(trace) ? "complete as far as is known; an untraced launcher that drops MEMREEL_SESSION would "
                                  "have hidden what it started"
                                : "complete";
}

} // namespace

bool mayLackPrograms(const Trace &trace) {
  return std::ranges::any_of(trace.contents().index().recordedGaps, [](const auto &gap) {
    return gap.definition.kind == format::GapKind::HiddenProgram && gap.definition.count == 0;
  });
}

std::string infoText(const Trace &trace, const query::Census &census) {
  const Recording &recording = trace.recording();
  std::string file = byteSize(recording.fileBytes);
  if (census.accesses() != 0)
    file += fmt::format(", {:.3f} bytes per access",
                        static_cast<double>(recording.fileBytes) / static_cast<double>(census.accesses()));
  std::string text = row("Command", commandLine(recording.command));
  text += row("Status", recording.exitStatus ? std::to_string(*recording.exitStatus) : "not known");
  text += row("Trace", fmt::format("{}{}{}", completeness(trace, census),
                                   recording.onlyEnd ? "; only the end of the run was kept" : "",
                                   recording.startedPaused ? "; started paused" : ""));
  text += row("File",
              fmt::format("{}, {}, format {}", file, counted(trace.epochs().size(), "epoch"), recording.formatVersion));
  text += row("Accesses", describeAccesses(census));
  text += row("Threads", fmt::format("{} in {}", grouped(census.threadCount()),
                                     counted(trace.processes().size(), "process", "processes")));
  text += row("Heap", describeHeap(census.heap));
  text += describeProcesses(trace, census);
  text += listing("Marks", trace.marks(),
                  [](const Mark &mark) { return mark.position.toString() + ' ' + printable(mark.name); });
  text += describeUntracedCode(trace);
  return text + problems(trace, census);
}

std::string verdictText(const Trace &trace, const query::Census &census) {
  const EpochSummary &total = census.total;
  size_t epochs = trace.epochs().size();
  std::string text = row("Verdict", census.sound ? "ok" : "damaged");
  text += row("Epochs", fmt::format("{} of {} replay", grouped(epochs - census.failedEpochs), grouped(epochs)));
  text += row("Accesses", describeAccesses(census));
  text += row("Checks", counted(total.checkpoints, "checkpoint") + " passed");
  text +=
      row("Unchecked", total.unchecked == 0 ? "no access comes after the last checkpoint of its epoch"
                                            : counted(total.unchecked, "access", "accesses") +
                                                  " after the last checkpoint of an epoch, which no checkpoint covers");
  return text + problems(trace, census);
}

} // namespace memreel::output
