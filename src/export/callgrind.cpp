#include "output/callgrind.h"
#include "export/formats.h"
#include "export/source.h"

#include <fmt/core.h>

namespace memreel::cli {
namespace {

using output::CallgrindEvent;

// Where Callgrind has the same event, the name is Callgrind's.
constexpr std::array<CallgrindEvent, 4> kAccessEvents = {
    {{"Dr", "Reads"}, {"Dw", "Writes"}, {"BytesRead", "Bytes read"}, {"BytesWritten", "Bytes written"}}};
constexpr std::array<CallgrindEvent, 3> kMemoryEvents = {
    {{"DLmr", "Last-level read misses"}, {"DLmw", "Last-level write misses"}, {"WriteBacks", "Lines written back"}}};

void countAccess(query::Costs &costs, const Transfer &transfer) {
  ++costs[transfer.isWrite];
  costs[2 + transfer.isWrite] += transfer.size;
}

void countLine(query::Costs &costs, const Transfer &transfer) {
  ++costs[transfer.isWrite ? 2 : transfer.access->isWrite()];
}

query::CallTally tallyPart(ExportSource::Part &part, bool afterCache) {
  query::CallTally tally;
  const Cursor *current = nullptr;
  const auto prepare = [&](Cursor &cursor) {
    current = &cursor;
    cursor.onCall([&](const CallPath &path, const SourceLocation &reached) {
      if (part.isInSelection(*current))
        tally.countCall(path, reached);
    });
  };
  part.read(prepare, [&](const Transfer &transfer) {
    query::Costs &costs = tally.costsAt(current->callPath(), *transfer.access->site->location);
    if (afterCache)
      countLine(costs, transfer);
    else
      countAccess(costs, transfer);
  });
  return tally;
}

std::vector<std::string> notesOn(const Trace &trace, const ExportRequest &request, const ExportTotals &totals) {
  std::vector<std::string> notes;
  if (request.cache)
    notes.push_back("Cache: " + cacheOptionsOf(*request.cache));
  if (!request.shard.isWhole())
    notes.push_back(fmt::format("Shard: {} of {}", request.shard.number, request.shard.count));
  if (!request.filters.selectsAll())
    notes.emplace_back("Filtered: only some accesses are counted");
  if (!trace.gaps().empty() || totals.failedEpochs != 0)
    notes.emplace_back("Incomplete: the trace lacks part of the run");
  return notes;
}

} // namespace

ExportTotals exportCallgrind(const Trace &trace, const ExportRequest &request, Destination &destination) {
  // Only a cursor that starts at --from knows which calls come after it.
  ExportSource source(trace, request, request.filters.from ? ExportSource::Order::Serial : ExportSource::Order::Any);
  query::CallTally whole;
  std::mutex mutex;
  source.forEachPart([&](size_t, ExportSource::Part &part) {
    const query::CallTally tally = tallyPart(part, request.cache.has_value());
    const std::scoped_lock lock(mutex);
    whole.add(tally);
  });
  const auto events = request.cache ? std::span<const CallgrindEvent>(kMemoryEvents) : kAccessEvents;
  destination.write(output::callgrindProfile(whole.graph(request.filters.selectsAll()), events,
                                             trace.recording().command, notesOn(trace, request, source.totals())));
  return source.totals();
}

} // namespace memreel::cli
