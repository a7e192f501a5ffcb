#include "analysis/run.h"

#include "analysis/feeder.h"
#include "analysis/merge_queue.h"
#include "analysis/pipeline.h"
#include "analysis/stream_feed.h"
#include "names/allocators.h"
#include "scan/scan.h"

namespace memreel::analysis {
namespace {

/// A worker's block is small enough to stay in its core's own cache.
constexpr size_t kWorkerTouches = 1024;
/// How much a worker may leave for the merge before it has to wait. A few workers get more, since each wait is then
/// much of the machine, unless they follow the heap, which needs the memory itself.
constexpr size_t kMergeBytesOfWorker = 40 << 20;
constexpr size_t kMergeBytesOfFewWorkers = 400 << 20;

/// What one thread of a divided run keeps from part to part.
class Worker final : BlockOutlet, Merges {
public:
  Worker(const std::vector<Analysis *> &analyses, const RunOptions &options, const Needs &needs, Contexts &contexts,
         const names::Names *names, MergeQueue &queue)
      : queue_(queue), block_(needs, kWorkerTouches), feeder_(options, needs, contexts, names, *this) {
    for (Analysis *analysis : analyses)
      observers_.push_back(analysis->addWorker(*this));
  }

  void read(size_t part, scan::Reader &reader, bool inWindow) {
    part_ = part;
    feeder_.feed(reader, inWindow);
    for (Observer *observer : observers_)
      observer->finish();
    queue_.endPart(part);
  }
  const Feeder &feeder() const { return feeder_; }

private:
  Block &nextBlock() override { return block_; }
  void publish() override {
    for (Observer *observer : observers_)
      block_.showTo(*observer);
  }
  void add(std::function<void()> merge, size_t bytes) override { queue_.add(part_, std::move(merge), bytes); }

  MergeQueue &queue_;
  size_t part_ = 0;
  Block block_;
  Feeder feeder_;
  std::vector<Observer *> observers_;
};

} // namespace

/// A run has up to two: the history or warm-up, and then the window in which accesses count.
struct Run::Stage {
  std::unique_ptr<scan::Scan> scan;
  bool inWindow;
};

Run::Run(const Trace &trace, RunOptions options) : trace_(trace), options_(std::move(options)) {}
Run::~Run() = default;

const names::Names &Run::names() {
  if (!names_) {
    names_ = std::make_unique<names::Names>(trace_, options_.sources);
    if (!options_.allocators.empty())
      names::lookPastAllocators(*names_, options_.allocators, options_.jobs);
  }
  return *names_;
}

std::vector<Run::Stage> Run::stagesFor(const Needs &needs, const std::function<void(uint64_t)> &advance) const {
  // The filters only choose what is counted, so the scan gets none of them.
  scan::ScanOptions options{.range = scan::Timeline(trace_).resolveRange(options_.filters.from, options_.filters.to),
                            .marksDoubtsLate = true,
                            .jobs = options_.jobs};
  scan::Range window = *options.range;
  std::optional<scan::Range> before;
  if (options_.warmUp.value_or(0) != 0) {
    before = {window.from, scan::Scan(trace_, options).instantAfter(*options_.warmUp)};
    window.from = before->before;
  } else if (needs.history && options_.filters.from && !options_.warmUp) {
    before = {scan::kStart, std::min(window.from, window.before)};
  }

  options.advance = advance;
  std::vector<Stage> stages;
  options.range = before;
  if (before)
    stages.push_back({std::make_unique<scan::Scan>(trace_, options), false});
  options.range = window;
  stages.push_back({std::make_unique<scan::Scan>(trace_, options), true});
  return stages;
}

void Run::feed(const std::vector<Analysis *> &analyses, const std::function<void(uint64_t)> &advance) {
  Needs needs = options_.needs;
  Division division = Division::ByEpoch;
  std::vector<Analysis *> overlapped;
  std::vector<Analysis *> others;
  for (Analysis *analysis : analyses) {
    needs = needs | analysis->needs();
    const bool overlaps = analysis->wantsOverlap() && scan::Overlap::appliesTo(trace_);
    (overlaps ? overlapped : others).push_back(analysis);
    division = overlaps ? division : std::max(division, analysis->division());
  }
  needs.sums = needs.blocks && !needs.objects && !needs.stacks && !needs.values && !needs.ticks &&
               options_.filters.addresses.empty() && std::ranges::all_of(analyses, &Analysis::takesSums);
  if (needs.placements())
    names();
  const std::vector<Stage> stages = stagesFor(needs, advance);
  summary_ = {};
  if (!overlapped.empty() && others.empty())
    feedOverlapped(stages, overlapped, needs);
  else if (!overlapped.empty())
    feedOverlapped(stagesFor(needs, {}), overlapped, needs);
  if (!others.empty())
    summary_ = {};
  if (!others.empty() && division == Division::None)
    feedInOrder(stages, others, needs);
  else if (!others.empty())
    feedInParts(stages, others, needs, division);

  for (const Stage &stage : stages)
    for (std::string &failure : stage.scan->failures())
      if (std::ranges::find(summary_.failures, failure) == summary_.failures.end())
        summary_.failures.push_back(std::move(failure));
}

void Run::feedOverlapped(const std::vector<Stage> &stages, const std::vector<Analysis *> &analyses, Needs needs) {
  needs.ticks = true;
  const StreamFeed::Setup setup{analyses, options_, needs, contexts_, names_.get(), summary_};
  const scan::Overlap overlap(trace_, options_.jobs);
  for (const Stage &stage : stages)
    overlap.run(*stage.scan, [&](const scan::Part &part) {
      return std::make_unique<StreamFeed>(setup, *stage.scan, part, stage.inWindow);
    });
  for (Analysis *analysis : analyses)
    analysis->finish();
}

void Run::feedInOrder(const std::vector<Stage> &stages, const std::vector<Analysis *> &analyses, const Needs &needs) {
  Pipeline pipeline(analyses, needs, options_.jobs);
  Feeder feeder(options_, needs, contexts_, names_.get(), pipeline);
  for (const Stage &stage : stages) {
    scan::Reader reader = stage.scan->read();
    feeder.feed(reader, stage.inWindow);
  }
  pipeline.drain();
  feeder.addCountsTo(summary_);
}

void Run::feedInParts(const std::vector<Stage> &stages, const std::vector<Analysis *> &analyses, const Needs &needs,
                      Division division) {
  std::vector<std::pair<const Stage *, scan::Part>> parts;
  for (const Stage &stage : stages)
    for (scan::Part &part :
         stage.scan->parts(division == Division::ByEpoch ? scan::Split::ByEpoch : scan::Split::ByTime))
      parts.emplace_back(&stage, std::move(part));

  // One more task than there are parts: whichever thread is left over helps with the merges.
  const size_t tasks = parts.size() + 1;
  const unsigned threads = std::min<size_t>(support::threadsFor(options_.jobs), tasks);
  MergeQueue queue(parts.size(), std::max(threads * kMergeBytesOfWorker, needs.blocks ? 0 : kMergeBytesOfFewWorkers));
  std::deque<Worker> workers;
  while (workers.size() < threads)
    workers.emplace_back(analyses, options_, needs, contexts_, names_.get(), queue);

  support::parallelForWorkers(tasks, threads, [&](size_t index, unsigned worker) {
    try {
      if (index == parts.size())
        return queue.helpToTheEnd();
      const auto &[stage, part] = parts[index];
      scan::Reader reader = stage->scan->read(part);
      workers[worker].read(index, reader, stage->inWindow);
    } catch (const MergeQueue::Abandoned &) {
      return; // the worker that failed throws the cause
    } catch (...) {
      queue.abandon();
      throw;
    }
  });
  for (const Worker &worker : workers)
    worker.feeder().addCountsTo(summary_);
  for (Analysis *analysis : analyses)
    analysis->finish();
}

} // namespace memreel::analysis
