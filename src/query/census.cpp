#include "query/census.h"

#include "scan/heap_notes.h"
#include "scan/replayer.h"
#include "support/scheduler.h"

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

HeapTotals totalsOf(const std::vector<format::HeapNote> &notes) {
  HeapTotals heap;
  for (const format::HeapNote &note : notes) {
    heap.releases += note.action() == format::HeapAction::Release;
    heap.poolAllocations += note.action() == format::HeapAction::PoolAllocate;
    if (note.action() == format::HeapAction::Allocate) {
      ++heap.allocations;
      heap.allocatedBytes += note.size;
    } else if (note.action() == format::HeapAction::Map) {
      ++heap.mappings;
      heap.mappedBytes += note.size;
    }
  }
  return heap;
}

void add(HeapTotals &sum, const HeapTotals &part) {
  sum.allocations += part.allocations;
  sum.releases += part.releases;
  sum.allocatedBytes += part.allocatedBytes;
  sum.mappings += part.mappings;
  sum.mappedBytes += part.mappedBytes;
  sum.poolAllocations += part.poolAllocations;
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
  std::vector<uint64_t> heapChunks;
  for (const auto &[id, stream] : trace.contents().index().streams)
    heapChunks.insert(heapChunks.end(), stream.heapChunks.begin(), stream.heapChunks.end());
  const scan::HeapNoteFile notes(trace.contents());
  std::vector<scan::Verdict> verdicts(trace.epochs().size());
  std::vector<HeapTotals> heapTotals(heapChunks.size());
  // The chunks of heap notes are small, so they come last and fill the time that the last epochs leave.
  support::parallelFor(verdicts.size() + heapChunks.size(), jobs, [&](size_t index) {
    if (index >= verdicts.size()) {
      heapTotals[index - verdicts.size()] = totalsOf(*notes.read(heapChunks[index - verdicts.size()]));
      return;
    }
    verdicts[index] = scan::verify(trace, index);
    advance(trace.epochs()[index].endTick - trace.epochs()[index].firstTick);
  });

  std::map<uint32_t, uint64_t> accessesByStream;
  for (size_t index = 0; index < verdicts.size(); ++index) {
    const auto &[summary, failure] = verdicts[index];
    add(census.total, summary);
    accessesByStream[trace.epochs()[index].stream] += summary.reads + summary.writes;
    if (failure)
      census.failures.push_back(failure->sentence);
  }
  census.failedEpochs = census.failures.size();
  for (const HeapTotals &part : heapTotals)
    add(census.heap, part);
  std::ranges::copy(notes.failures(), std::back_inserter(census.failures));
  for (const Stream &stream : trace.streams())
    add(census.threads[stream.process][stream.thread], stream, accessesByStream[stream.id]);
  census.sound = census.failures.empty() && !trace.recording().damaged;
  census.complete = census.failures.empty() && trace.gaps().empty();
  return census;
}

} // namespace memreel::query
