#include "query/census.h"

#include <future>
#include <mutex>
#include <tuple>

namespace memreel::query {
namespace {

void add(EpochSummary &sum, const EpochSummary &part) {
  sum.reads += part.reads;
  sum.writes += part.writes;
  sum.uncertain += part.uncertain;
  sum.library += part.library;
  sum.checkpoints += part.checkpoints;
  sum.unchecked += part.unchecked;
}

void add(HeapTotals &heap, const HeapEvent &event) {
  heap.releases += event.kind == HeapEventKind::Release;
  heap.poolAllocations += event.kind == HeapEventKind::PoolAllocate;
  if (event.kind == HeapEventKind::Allocate) {
    ++heap.allocations;
    heap.allocatedBytes += event.size;
  } else if (event.kind == HeapEventKind::Map) {
    ++heap.mappings;
    heap.mappedBytes += event.size;
  }
}

void add(ThreadTotals &thread, const Stream &stream, uint64_t accesses) {
  auto weight = [](const Stream *of) { return std::tuple(of->ending == Ending::Fault, of->signal != 0, of->ending); };
  if (!thread.own || stream.id < thread.own->id)
    thread.own = &stream;
  if (!thread.ending || weight(&stream) > weight(thread.ending))
    thread.ending = &stream;
  thread.accesses += accesses;
}

} // namespace

size_t Census::threadCount() const {
  size_t count = 0;
  for (const auto &[process, ofProcess] : threads)
    count += ofProcess.size();
  return count;
}

uint64_t countTicks(const Trace &trace) {
  uint64_t ticks = 0;
  for (const Epoch &epoch : trace.epochs())
    ticks += epoch.endTick - epoch.firstTick;
  return ticks;
}

Census takeCensus(const Trace &trace, unsigned jobs, const std::function<void(uint64_t)> &advance) {
  Census census;
  std::map<size_t, std::string> failures;
  std::map<uint32_t, uint64_t> accessesByStream;
  std::mutex mutex;
  auto replay = [&](size_t index) {
    const Epoch &epoch = trace.epochs()[index];
    try {
      EpochSummary summary = trace.verify(epoch);
      std::scoped_lock lock(mutex);
      add(census.total, summary);
      accessesByStream[epoch.stream] += summary.reads + summary.writes;
    } catch (const Error &error) {
      std::scoped_lock lock(mutex);
      failures[index] = error.what();
    }
    advance(epoch.endTick - epoch.firstTick);
  };
  // With cores to spare, the heap events are read beside the epochs.
  auto heap = std::async(jobs == 1 ? std::launch::deferred : std::launch::async,
                         [&] { trace.forEachHeapEvent([&](const HeapEvent &event) { add(census.heap, event); }); });
  trace.forEachEpoch(replay, jobs);
  census.failedEpochs = failures.size();
  for (auto &[index, failure] : failures)
    census.failures.push_back(std::move(failure));

  try {
    heap.get();
  } catch (const Error &error) {
    census.failures.push_back(std::string("the heap events cannot all be read: ") + error.what());
  }
  for (const Stream &stream : trace.streams())
    add(census.threads[stream.process][stream.thread], stream, accessesByStream[stream.id]);
  census.sound = census.failures.empty() && !trace.recording().damaged;
  census.complete = census.failures.empty() && trace.gaps().empty();
  return census;
}

} // namespace memreel::query
