#include "export/source.h"

#include "replay/cores.h"

namespace memreel::cli {
namespace {

/// Short epochs share a part, since a part may become a file.
constexpr uint64_t kLeastPartTicks = 1U << 22;

query::FilterOptions spanOf(const ExportRequest &request) {
  query::FilterOptions span;
  span.from = request.filters.from;
  span.to = request.filters.to;
  if (!request.cache) {
    span.threads = request.filters.threads;
    span.pids = request.filters.pids;
  }
  return span;
}

bool isIn(const query::Filter &filter, const Trace &trace, uint32_t streamId) {
  const Stream &stream = trace.contents().stream(streamId);
  return filter.matchesThread(stream.pid, stream.thread);
}

} // namespace

ExportSource::ExportSource(const Trace &trace, const ExportRequest &request, Order order)
    : trace_(trace), request_(request), span_(spanOf(request)), selection_(trace, span_),
      threads_(replay::threadsFor(request.reading.jobs)) {
  const query::Filter threads(span_);
  bool severalStreams = false;
  for (const Epoch &epoch : trace.epochs()) {
    if (isIn(threads, trace, epoch.stream)) {
      epochs_.push_back(&epoch);
      severalStreams |= epoch.stream != epochs_.front()->stream;
    }
  }
  const bool isSharded = !request.shard.isWhole();
  if (isSharded && !selection_.splitsByEpoch())
    throw Error("a shard cannot tell where --from or --to falls in another thread; leave out --shard, or choose "
                "the thread of those positions with --thread");
  const bool needsMerging = request.cache || order == Order::Serial || (order == Order::Merged && severalStreams);
  if (isSharded || (!needsMerging && selection_.splitsByEpoch())) {
    divide(request.shard.shareOf(epochs_));
    partsThreads_ = severalStreams;
  } else if (!epochs_.empty()) {
    parts_.emplace_back();
  }
  if (showsProgress(request))
    progress_.emplace("accesses read");
}

void ExportSource::divide(std::span<const Epoch *const> epochs) {
  while (!epochs.empty()) {
    size_t count = 0;
    for (uint64_t ticks = 0; count < epochs.size() && ticks < kLeastPartTicks; ++count)
      ticks += epochs[count]->endTick - epochs[count]->firstTick;
    parts_.push_back(epochs.first(count));
    epochs = epochs.subspan(count);
  }
}

void ExportSource::forEachPart(const std::function<void(size_t, Part &)> &work) {
  // There are never more parts than epochs.
  const auto readPart = [&](size_t index) {
    if (index >= parts_.size())
      return;
    Part part(*this, parts_[index]);
    ++partsBeingRead_;
    work(index, part);
    --partsBeingRead_;
    const std::scoped_lock lock(mutex_);
    totals_ += part.totals_;
  };
  trace_.forEachEpoch(readPart, threads_);
  progress_.reset();
}

ExportSource::Part::Part(ExportSource &source, std::span<const Epoch *const> epochs)
    : source_(source), epochs_(epochs), filter_(source.request_.filters) {
  if (source.request_.cache)
    cache_.emplace(*source.request_.cache);
}

query::Selection::Reader ExportSource::Part::open(size_t index) {
  if (cache_ && source_.span_.from)
    warmUp();
  stream_ = nullptr;
  failuresSeen_ = 0;
  begun_ = !source_.span_.from;
  return epochs_.empty() ? source_.selection_.whole() : source_.selection_.only(*epochs_[index]);
}

void ExportSource::Part::warmUp() {
  std::optional<Position> start;
  if (query::Selection::Reader window = source_.selection_.whole(); const Access *first = window.next())
    start = first->position;
  if (!start)
    return;
  const query::FilterOptions everything;
  const query::Selection history(source_.trace_, everything);
  query::Selection::Reader reader = history.whole();
  analysis::CacheObserver nobody;
  for (const Access *access = nextInSpan(reader); access && access->position != *start; access = nextInSpan(reader)) {
    if (!stream_ || access->position.stream != streamId_)
      switchTo(*access);
    simulate(*access, nobody);
  }
}

void ExportSource::Part::switchTo(const Access &access) {
  begun_ = true;
  streamId_ = access.position.stream;
  stream_ =
      &streams_.try_emplace(streamId_, StreamState{filter_.matchesThread(access.pid, access.thread), 0}).first->second;
  if (cache_)
    core_ = &cache_->coreOf(access.thread);
}

const Access *ExportSource::Part::nextInSpan(query::Selection::Reader &reader) {
  const Access *access = reader.next();
  for (; failuresSeen_ < reader.failures().size(); ++failuresSeen_)
    noteFailure(source_.request_, reader.failures()[failuresSeen_], totals_);
  return access;
}

bool ExportSource::Part::isCoreSpare() const { return source_.partsBeingRead_ < source_.threads_; }

bool ExportSource::Part::isInSelection(const Cursor &cursor) const {
  const replay::StreamReader *running = cursor.source().running();
  return begun_ && running && isIn(filter_, source_.trace_, running->position().stream);
}

} // namespace memreel::cli
