#include "scan/timeline.h"

#include "scan/walker.h"

#include <algorithm>
#include <fmt/core.h>

namespace memreel::scan {
namespace {

using replay::EpochEntry;

/// A mark stands just before the tick of its position.
Position tickBefore(const Mark &mark) { return {mark.position.stream, std::max<uint64_t>(mark.position.tick, 1) - 1}; }

} // namespace

Timeline::Timeline(const Trace &trace) : trace_(trace), endStamps_(trace.epochs().size(), kNoStamp) {
  const Trace::Contents &contents = trace.contents();
  for (const Stream &stream : trace.streams()) {
    hasThreads_ |= stream.thread != trace.streams().front().thread;
    const auto epochs = contents.epochsOf(stream.id);
    for (size_t i = 1; i < epochs.size(); ++i)
      endStamps_[epochs[i - 1] - contents.index().epochs.data()] = epochs[i]->stamp;
    findHoles(stream);
  }
}

void Timeline::findHoles(const Stream &stream) {
  Instant known{0, stream.id, 0};
  for (const EpochEntry *entry : trace_.contents().epochsOf(stream.id)) {
    if (known.tick < entry->epoch.firstTick)
      holes_.push_back({&stream, known, startOf(*entry)});
    known = {entry->stamp, stream.id, entry->epoch.endTick};
  }
  const auto &end = trace_.contents().index().streams.at(stream.id).end;
  if (!end || stream.ending == Ending::Derailed || known.tick < end->tick)
    holes_.push_back({&stream, known, kEnd});
}

/// Of several marks with the name, takes the first that follows `after`, or else the first.
const Mark &Timeline::findMark(const std::string &name, std::string_view option, const Mark *after) const {
  const Mark *found = nullptr;
  for (const Mark &mark : trace_.marks())
    if (mark.name == name && (!found || (after && found <= after && &mark > after)))
      found = &mark;
  if (!found)
    throw Error(fmt::format("{} '{}' is neither a position, such as 1:200, nor a mark; `memreel info` lists the marks",
                            option, name));
  return *found;
}

Position Timeline::resolve(const std::string &text, std::string_view option) const {
  const std::optional<Position> position = Position::parse(text);
  if (!position)
    return tickBefore(findMark(text, option, nullptr));
  const auto &streams = trace_.contents().index().streams;
  const auto stream = streams.find(position->stream);
  const auto epochs = trace_.contents().epochsOf(position->stream);
  if (stream == streams.end() || position->tick > std::max(stream->second.end ? stream->second.end->tick : 0,
                                                           epochs.empty() ? 0 : epochs.back()->epoch.endTick))
    throw Error(fmt::format("{} {} is not in this trace; take a position from `memreel dump`", option, text));
  return *position;
}

/// Unlike `--at`, a range may reach past the end of a stream, as `--to 1:1000000` does in a short run.
Range Timeline::resolveRange(const std::optional<std::string> &from, const std::optional<std::string> &to) const {
  const auto positionIn = [this](const std::string &text, std::string_view option) {
    const std::optional<Position> position = Position::parse(text);
    return !position || trace_.contents().index().streams.contains(position->stream) ? position : resolve(text, option);
  };
  Range range;
  const Mark *fromMark = nullptr;
  if (from) {
    const std::optional<Position> position = positionIn(*from, "--from");
    fromMark = position ? nullptr : &findMark(*from, "--from", nullptr);
    range.from = position ? before(*position) : ofEvent(fromMark->position);
  }
  if (to) {
    const std::optional<Position> position = positionIn(*to, "--to");
    const Mark *mark = position ? nullptr : &findMark(*to, "--to", fromMark);
    range.last = position ? *position : tickBefore(*mark);
    range.before = position ? after(position) : ofEvent(mark->position);
  }
  return range;
}

void Timeline::setLastStamp(size_t epoch, uint64_t stamp) {
  // What a thread did just before it was stopped has no order against others, however much later they come.
  if (endStamps_[epoch] == kNoStamp &&
      trace_.contents().stream(trace_.epochs()[epoch].stream).ending == Ending::Settled)
    endStamps_[epoch] = stamp;
}

const std::vector<Timeline::StampChange> &Timeline::stampsOf(size_t epoch, uint64_t tick) const {
  const std::lock_guard lock(mutex_);
  std::vector<StampChange> &stamps = stamps_[epoch];
  if (stamps.empty()) {
    const Replayer replayer = Replayer::ofStamps(trace_);
    Walker walker(replayer, epoch);
    stamps.push_back({0, walker.stamp()});
    for (Event event; (event = walker.advance()) != Event::EpochEnd;)
      if (event == Event::Tick)
        walker.skipTicks();
      else if (event == Event::Stamp)
        stamps.push_back({walker.instant().tick, walker.stamp()});
    if (walker.failure())
      failedEpochs_.emplace(epoch, walker.failure());
  }
  if (const auto failed = failedEpochs_.find(epoch); failed != failedEpochs_.end() && failed->second->endTick <= tick)
    failures_.emplace(epoch, failed->second->sentence);
  return stamps;
}

std::vector<std::string> Timeline::failures() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> sentences;
  sentences.reserve(failures_.size());
  for (const auto &[epoch, sentence] : failures_)
    sentences.push_back(sentence);
  return sentences;
}

Instant Timeline::before(Position position) const {
  trace_.contents().stream(position.stream); // throws if there is none
  const Walker::Epochs epochs = fromEpochAt(trace_, position);
  if (epochs.empty())
    return {0, position.stream, position.tick};
  const EpochEntry &entry = *epochs.front();
  if (trace_.streams().size() == 1 || position.tick < entry.epoch.firstTick)
    return {entry.stamp, position.stream, position.tick};
  const std::vector<StampChange> &stamps = stampsOf(trace_.contents().indexOf(entry), position.tick);
  return {std::ranges::upper_bound(stamps, position.tick, {}, &StampChange::tick)[-1].stamp, position.stream,
          position.tick};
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

std::vector<ScopedEpoch> Timeline::epochsOf(uint32_t process, Instant before) const {
  const std::map<uint32_t, Instant> limits = lineage(process, before);
  const std::vector<EpochEntry> &epochs = trace_.contents().index().epochs;
  std::vector<ScopedEpoch> found;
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
  if (holes_.empty())
    return {};
  const std::map<uint32_t, Instant> limits = lineage(process, before);
  std::vector<std::string> sentences;
  const Stream *lastStream = nullptr;
  for (const Hole &hole : holes_) {
    const auto limit = limits.find(hole.stream->process);
    const bool isOpen = !(hole.before < kEnd);
    if (limit == limits.end() || !(hole.from < limit->second) || !(isOpen || from < hole.before))
      continue;
    if (std::exchange(lastStream, hole.stream) == hole.stream)
      sentences.pop_back();
    sentences.push_back(fmt::format("the trace lacks what thread {} did from {} {}", hole.stream->thread,
                                    hole.from.position().toString(),
                                    isOpen ? "on" : "to " + hole.before.position().toString()));
  }
  return sentences;
}

} // namespace memreel::scan
