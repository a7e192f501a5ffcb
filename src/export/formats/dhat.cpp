// The profile format of Valgrind's DHAT, version 2, which its dh_view.html reads.
#include "analysis/heap/heap.h"
#include "export/job.h"
#include "output/text.h"

#include <algorithm>
#include <fmt/format.h>
#include <map>

namespace memreel::exporting {
namespace {

using output::jsonString;
using output::printable;

/// The viewer shows this count as infinite, and refuses a greater one.
constexpr uint64_t kSaturated = 0xffff;

/// The viewer refuses two rows with the same frames, so positions that merely look alike get numbers of their own.
class FrameTable {
public:
  size_t numberOf(const SourceLocation &frame) {
    const auto [entry, isNew] =
        numbers_.try_emplace({frame.function, frame.file, frame.directory, frame.line, frame.column}, texts_.size());
    if (isNew)
      texts_.push_back(jsonString(printable(textOf(frame))));
    return entry->second;
  }
  const std::vector<std::string> &texts() const { return texts_; }

private:
  static std::string textOf(const SourceLocation &frame) {
    const std::string_view function = frame.function.empty() ? "???" : frame.function;
    return frame.file.empty() ? std::string(function) : fmt::format("{} ({}:{})", function, frame.file, frame.line);
  }

  std::map<std::tuple<std::string_view, std::string_view, std::string_view, uint32_t, uint32_t>, size_t> numbers_;
  std::vector<std::string> texts_ = {R"("[root]")"};
};

/// A negative number says how often the next one repeats.
std::vector<int64_t> runsOf(const std::vector<uint64_t> &counts) {
  std::vector<int64_t> runs;
  for (auto start = counts.begin(); start != counts.end();) {
    const uint64_t count = std::min(*start, kSaturated);
    const auto end =
        std::find_if(start, counts.end(), [&](uint64_t each) { return std::min(each, kSaturated) != count; });
    if (end - start > 1)
      runs.push_back(start - end);
    runs.push_back(static_cast<int64_t>(count));
    start = end;
  }
  return runs;
}

std::string programPoint(const analysis::HeapRow &row, FrameTable &table) {
  std::vector<size_t> frames;
  frames.reserve(row.group.frames.size() + 1);
  if (row.library)
    frames.push_back(table.numberOf({"[untraced code]", {}, {}}));
  if (row.group.frames.empty())
    frames.push_back(table.numberOf({"[no traced caller]", {}, {}}));
  for (const SourceLocation *frame : row.group.frames)
    frames.push_back(table.numberOf(*frame));

  const analysis::HeapCounts &counts = row.counts;
  std::string text =
      fmt::format(R"({{"tb":{},"tbk":{},"tl":{},"mb":{},"mbk":{},"gb":{},"gbk":{},"eb":{},"ebk":{},"rb":{},"wb":{},)",
                  counts.allocated.bytes, counts.allocated.blocks, counts.lifetimes, counts.peak.bytes,
                  counts.peak.blocks, counts.atPeak.bytes, counts.atPeak.blocks, counts.neverFreed.bytes,
                  counts.neverFreed.blocks, counts.readBytes, counts.writtenBytes);
  if (!row.accessesByOffset.empty())
    text += fmt::format(R"("acc":[{}],)", fmt::join(runsOf(row.accessesByOffset), ","));
  return text + fmt::format(R"("fs":[{}]}})", fmt::join(frames, ","));
}

/// `heap` must be by stack. Time is in accesses. Pools are left out, as their blocks lie in other blocks.
std::string dhatProfile(const analysis::HeapResult &heap, const std::string &title, uint32_t pid) {
  FrameTable frames;
  std::vector<std::string> points;
  for (const analysis::HeapRow &row : heap.rows)
    if (!row.pool)
      points.push_back(programPoint(row, frames));
  return fmt::format(R"({{"dhatFileVersion":2,"mode":"heap","verb":"Allocated","bklt":true,"bkacc":true,
"tu":"accesses","Mtu":"Maccess","tuth":{},"cmd":{},"pid":{},"te":{},"tg":{},
"pps":[
{}],
"ftbl":[
{}]}}
)",
                     analysis::kShortLife, jsonString(printable(title)), pid, heap.duration, heap.peakTime,
                     fmt::join(points, ",\n"), fmt::join(frames.texts(), ",\n"));
}

uint32_t pidOf(const Job &job) {
  if (!job.request.filters.pids.empty())
    return job.request.filters.pids.front();
  return job.trace.processes().empty() ? 0 : job.trace.processes().front().pid;
}

void writeDhat(Job &job) {
  const Request &request = job.request;
  analysis::Run run(job.trace, {.filters = analysis::heapAccessFilters(request.filters), .jobs = request.jobs});
  analysis::Heap heap(run, {analysis::GroupBy::Stack, request.filters, true});
  run.feed({&heap}, job.listener.advance);
  job.noteFailures(run.summary().failures);

  const analysis::HeapResult result = heap.result();
  job.totals.accesses = run.summary().counted;
  job.totals.uncertain = run.summary().uncertain;
  job.totals.blocks = result.total.allocated.blocks;
  if (std::ranges::any_of(result.rows, &analysis::HeapRow::pool))
    job.listener.warn(
        "blocks from memreel_allocated lie inside other memory, so they are left out; `memreel heap` lists them");
  if (result.processes > 1)
    job.listener.warn("the heaps of several processes are added up; choose one with --pid");

  std::string title = output::commandLine(job.trace.recording().command);
  if (!request.filters.selectsAll())
    title += " (filtered)";
  if (!job.isComplete())
    title += " (incomplete: the trace lacks part of the run)";
  job.destination->write(dhatProfile(result, title, pidOf(job)));
}

} // namespace

extern const Format kDhat{.name = "dhat",
                          .write = writeDhat,
                          .cache = Format::Cache::Never,
                          .whyNoCache = "--format dhat counts every access to the heap",
                          .whyNoShard = "--format dhat follows each block through its whole life",
                          .isProfile = true};

} // namespace memreel::exporting
