#include "replay/log_profile.h"

#include <algorithm>

namespace memreel::replay {
namespace {

using format::EventCode;

struct Counts {
  uint64_t runs = 0;
  uint64_t events = 0;
  uint64_t bytes = 0;
};

/// Moves past the next event, and returns its size.
uint64_t skipEvent(EventReader &events, uint32_t key) {
  uint64_t header = 0;
  uint64_t bytes = 0;
  if (events.code() < EventCode::MissAt) {
    bytes = uint64_t{1} << static_cast<unsigned>(events.code());
  } else if (format::isShort(key)) {
    bytes = format::shortWordsOf(key) * sizeof(uint64_t);
  } else {
    header = sizeof(uint32_t);
    bytes = events.take<uint32_t>() >> (events.code() == EventCode::MissAt ? 16 : 0);
  }
  events.takeBytes(bytes);
  events.advance();
  return sizeof key + header + bytes;
}

class Profiler {
public:
  void add(const Trace::Contents &contents, const EpochEntry &epoch) {
    const auto machine = contents.startReplay(epoch);
    EventWindow window;
    EventReader events(contents.file(), epoch, window);
    events.begin();
    uint64_t tick = epoch.epoch.firstTick;
    const ReplaySite *previous = nullptr;
    for (auto batch = machine->nextBatch(); !batch.empty(); batch = machine->nextBatch()) {
      for (const Record &record : batch) {
        if (isNotice(record.site))
          continue;
        ++sites_[record.site].runs;
        while (events.tick() == tick) {
          Counts &counts = countsFor(events.code(), record.site, previous);
          ++counts.events;
          counts.bytes += skipEvent(events, *window.key);
        }
        previous = record.site;
        ++tick;
      }
    }
  }

  std::vector<LogSource> sources() const {
    // A call has two sites, and a line may have several of one kind.
    std::map<std::pair<std::string_view, const SourceLocation *>, Counts> merged;
    const auto merge = [&](std::string_view cause, const SourceLocation *location, const Counts &counts) {
      Counts &total = merged[{cause, location}];
      total = {total.runs + counts.runs, total.events + counts.events, total.bytes + counts.bytes};
    };
    for (const auto &[site, counts] : sites_)
      merge(site->logsFor, site->location, counts);
    for (const auto &[site, counts] : entries_)
      merge("entry from untraced code", site->location, {counts.events, counts.events, counts.bytes});
    merge("checkpoints, stacks and stamps", nullptr, {rest_.events, rest_.events, rest_.bytes});

    std::vector<LogSource> found;
    for (const auto &[key, counts] : merged)
      if (counts.events > 0)
        found.push_back({std::string(key.first), key.second, counts.runs, counts.events, counts.bytes});
    std::ranges::sort(found, std::greater(), &LogSource::bytes);
    return found;
  }

private:
  Counts &countsFor(EventCode code, const ReplaySite *site, const ReplaySite *previous) {
    if (code <= EventCode::MissAt)
      return sites_[site];
    if (code == EventCode::Return && previous && previous->logs == LogCause::CallResult)
      return sites_[previous];
    return code == EventCode::Enter ? entries_[site] : rest_;
  }

  std::unordered_map<const ReplaySite *, Counts> sites_;
  std::unordered_map<const ReplaySite *, Counts> entries_; // by the first site that ran
  Counts rest_;
};

} // namespace

std::vector<LogSource> profileLog(const Trace::Contents &contents) {
  Profiler profiler;
  for (const EpochEntry &epoch : contents.index().epochs)
    profiler.add(contents, epoch);
  return profiler.sources();
}

} // namespace memreel::replay
