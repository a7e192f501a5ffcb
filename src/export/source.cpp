#include "export/source.h"

namespace memreel::exporting {
namespace {

/// Short epochs share a part, since a part may become a file.
constexpr uint64_t kLeastPartTicks = 1U << 22;

scan::ScanOptions scanOptionsOf(const Job &job, Source::Needs needs) {
  const Request &request = job.request;
  scan::ScanOptions options{.shard = request.shard,
                            .countsInstructions = needs.instructions,
                            .seesEveryCall = needs.calls,
                            .jobs = request.jobs,
                            .advance = job.listener.advance};
  // A filter in the scan saves time, but it must not hide an access from the cache or the count of instructions.
  if (!request.cache && !needs.instructions) {
    options.filters = request.filters;
    return options;
  }
  options.filters.from = request.filters.from;
  options.filters.to = request.filters.to;
  if (!request.cache) {
    options.filters.threads = request.filters.threads;
    options.filters.pids = request.filters.pids;
  }
  return options;
}

bool choosesSeveralStreams(const Trace &trace, const scan::FilterOptions &filters) {
  const scan::Filter filter(filters);
  return std::ranges::count_if(trace.streams(), [&](const Stream &stream) {
           return filter.matchesThread(stream.pid, stream.thread);
         }) > 1;
}

} // namespace

Source::Source(Job &job, Needs needs)
    : job_(job), scan_(job.trace, scanOptionsOf(job, needs)),
      hasTime_(job.request.cache || needs.order == Order::OnePart), workers_(support::threadsFor(job.request.jobs)) {
  if (hasTime_) {
    parts_.emplace_back();
    return;
  }
  const bool isByEpoch = needs.order == Order::Any || !job.request.shard.isWhole();
  scanParts_ = scan_.parts(isByEpoch ? scan::Split::ByEpoch : scan::Split::ByTime);
  separatesThreads_ = isByEpoch && choosesSeveralStreams(job.trace, job.request.filters);
  std::erase_if(scanParts_, [](const scan::Part &part) { return part.epochs.empty(); });
  groupParts();
}

void Source::groupParts() {
  auto ticksOf = [&](const scan::Part &part) {
    const Epoch &last = job_.trace.epochs()[part.epochs.back()];
    return part.epochs.size() == 1 ? last.endTick - last.firstTick : kLeastPartTicks;
  };
  for (std::span<const scan::Part> left = scanParts_; !left.empty();) {
    size_t count = 0;
    for (uint64_t ticks = 0; count < left.size() && ticks < kLeastPartTicks; ++count)
      ticks += ticksOf(left[count]);
    parts_.push_back(left.first(count));
    left = left.subspan(count);
  }
}

void Source::forEachPart(const std::function<void(Part &)> &work) {
  support::parallelForWorkers(partCount(), workers_,
                              [&](size_t index, unsigned worker) { withPart(index, worker, work); });
  finish();
}

void Source::withPart(size_t index, unsigned worker, const std::function<void(Part &)> &work) {
  Part part(*this, index, worker);
  ++partsBeingRead_;
  work(part);
  --partsBeingRead_;
  const std::scoped_lock lock(mutex_);
  for (const auto count : {&Totals::accesses, &Totals::uncertain, &Totals::reads, &Totals::writes})
    job_.totals.*count += part.totals_.*count;
  lowestProcess_ = std::min(lowestProcess_, part.lowestProcess_);
  highestProcess_ = std::max(highestProcess_, part.highestProcess_);
}

void Source::finish() {
  std::vector<std::string> failures = std::move(warmUpFailures_);
  for (const std::string &failure : scan_.failures())
    if (std::ranges::find(failures, failure) == failures.end())
      failures.push_back(failure);
  job_.noteFailures(failures);
}

void Source::stopAtFailure(const scan::Scan &scan) const {
  if (job_.request.skipDamaged)
    return;
  if (const std::vector<std::string> failures = scan.failures(); !failures.empty())
    job_.noteFailures(failures);
}

Source::Part::Part(Source &source, size_t index, unsigned worker)
    : source_(source), index_(index), worker_(worker), filter_(source.job_.request.filters) {
  const Request &request = source.job_.request;
  if (request.cache)
    cache_.emplace(*request.cache);
  if (request.cache && request.filters.from)
    warmUp();
}

void Source::Part::warmUp() {
  const Job &job = source_.job_;
  const scan::Scan history(job.trace, {.range = scan::Range{.before = source_.scan_.range().from},
                                       .marksDoubtsLate = true,
                                       .jobs = job.request.jobs,
                                       .advance = job.listener.advance});
  scan::Reader reader = history.read();
  analysis::CacheObserver nobody;
  while (const Access *access = reader.next()) {
    if (access->position.stream != streamId_)
      switchTo(reader.running()->stream());
    if (!stream_->untouched.holds(replay::replaySite(*access->site), access->address, access->value.size()))
      simulate(*access, nobody);
  }
  source_.stopAtFailure(history);
  source_.warmUpFailures_ = history.failures();
}

void Source::Part::switchTo(const Stream &stream) {
  streamId_ = stream.id;
  stream_ =
      &streams_.try_emplace(streamId_, StreamState{filter_.matchesThread(stream.pid, stream.thread), 0}).first->second;
  if (cache_)
    core_ = &cache_->coreOf(stream.thread);
}

} // namespace memreel::exporting
