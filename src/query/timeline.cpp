#include "query/timeline.h"

#include "replay/contents.h"

#include <algorithm>
#include <fmt/core.h>

namespace memreel::query {
namespace {

using replay::EpochEntry;

Instant startOf(const EpochEntry &entry) { return {entry.stamp, entry.epoch.stream, entry.epoch.firstTick}; }

uint64_t replayForStamp(const Trace::Contents &contents, const EpochEntry &entry, uint64_t until) {
  uint64_t stamp = entry.stamp;
  uint64_t tick = entry.epoch.firstTick;
  try {
    const auto machine = contents.startReplay(entry);
    for (auto batch = machine->nextBatch(); !batch.empty(); batch = machine->nextBatch())
      for (const replay::Record &record : batch) {
        if (record.site == &replay::kNotices.stamp)
          stamp = record.value;
        else if (!replay::isNotice(record.site) && tick++ == until)
          return stamp;
      }
  } catch (const Error &) {
    return stamp; // the question that needs this epoch reports its failure
  }
  return stamp;
}

} // namespace

Timeline::Timeline(const Trace &trace) : trace_(trace), endStamps_(trace.epochs().size(), kNoStamp) {
  const Trace::Contents &contents = trace.contents();
  for (const Stream &stream : trace.streams()) {
    hasThreads_ |= stream.thread != trace.streams().front().thread;
    const auto epochs = contents.epochsOf(stream.id);
    for (size_t i = 1; i < epochs.size(); ++i)
      endStamps_[epochs[i - 1] - contents.index().epochs.data()] = epochs[i]->stamp;
  }
}

void Timeline::setLastStamp(size_t epoch, uint64_t stamp) {
  // What a thread did just before it was stopped has no order against others, however much later they come.
  if (endStamps_[epoch] == kNoStamp &&
      trace_.contents().stream(trace_.epochs()[epoch].stream).ending == Ending::Settled)
    endStamps_[epoch] = stamp;
}

Instant Timeline::before(Position position) const {
  const Trace::Contents &contents = trace_.contents();
  const auto epochs = contents.epochsOf(contents.stream(position.stream).id);
  if (epochs.empty())
    return {0, position.stream, position.tick};
  const auto later = std::ranges::partition_point(
      epochs, [&](const EpochEntry *entry) { return entry->epoch.firstTick <= position.tick; });
  const EpochEntry &entry = later == epochs.begin() ? **later : *later[-1];
  if (trace_.streams().size() == 1 || later == epochs.begin())
    return {entry.stamp, position.stream, position.tick};
  const auto [known, isNew] = knownStamps_.try_emplace({position.stream, position.tick});
  if (isNew) {
    known->second = replayForStamp(contents, entry, position.tick);
    for (const format::InterruptionDefinition &signal : contents.index().streams.at(position.stream).interruptions)
      if (signal.tick <= position.tick)
        known->second = std::max(known->second, signal.stamp);
  }
  return {known->second, position.stream, position.tick};
}

Instant Timeline::after(std::optional<Position> position) const { return position ? before(*position).next() : kEnd; }

Instant Timeline::ofEvent(Position position) const {
  return position.tick == 0 ? before(position) : after(Position{position.stream, position.tick - 1});
}

std::map<uint32_t, Instant> Timeline::lineage(uint32_t process, Instant before) const {
  std::map<uint32_t, Instant> limits;
  const std::vector<Process> &processes = trace_.processes();
  while (process != 0) {
    const auto found = std::ranges::lower_bound(processes, process, {}, &Process::id);
    if (found == processes.end() || found->id != process)
      break;
    limits.emplace(process, before);
    before = std::min(before, Instant{trace_.contents().index().startStamps.at(process)});
    process = found->forkedFrom;
  }
  return limits;
}

std::vector<Stretch> Timeline::stretches(uint32_t process, Instant before) const {
  const std::map<uint32_t, Instant> limits = lineage(process, before);
  const std::vector<EpochEntry> &epochs = trace_.contents().index().epochs;
  std::vector<Stretch> found;
  for (size_t i = 0; i < epochs.size(); ++i) {
    const Epoch &epoch = epochs[i].epoch;
    const auto limit = limits.find(trace_.contents().stream(epoch.stream).process);
    if (limit != limits.end() && startOf(epochs[i]) < limit->second)
      found.push_back({i,
                       startOf(epochs[i]),
                       {endStamps_[i], epoch.stream, epoch.endTick},
                       limit->second,
                       trace_.contents().epochsOf(epoch.stream).back() == &epochs[i]});
  }
  return found;
}

std::vector<std::string> Timeline::holes(uint32_t process, Instant from, Instant before) const {
  const Trace::Contents &contents = trace_.contents();
  const std::map<uint32_t, Instant> limits = lineage(process, before);
  std::vector<std::string> sentences;
  for (const Stream &stream : trace_.streams()) {
    const auto limit = limits.find(stream.process);
    if (limit == limits.end())
      continue;
    std::string sentence;
    Instant known{0, stream.id, 0};
    for (const EpochEntry *entry : contents.epochsOf(stream.id)) {
      if (known.tick < entry->epoch.firstTick && known < limit->second && from < startOf(*entry))
        sentence = fmt::format("the trace lacks what thread {} did from {} to {}", stream.thread,
                               known.position().toString(), startOf(*entry).position().toString());
      known = {entry->stamp, stream.id, entry->epoch.endTick};
    }
    const auto &end = contents.index().streams.at(stream.id).end;
    if ((!end || stream.ending == Ending::Derailed || known.tick < end->tick) && known < limit->second)
      sentence =
          fmt::format("the trace lacks what thread {} did from {} on", stream.thread, known.position().toString());
    if (!sentence.empty())
      sentences.push_back(sentence);
  }
  return sentences;
}

} // namespace memreel::query
