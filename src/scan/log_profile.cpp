#include "scan/log_profile.h"

#include "scan/scan.h"

#include <algorithm>

namespace memreel::scan {
namespace {

using format::EventCode;
using replay::ReplaySite;

struct Counts {
  uint64_t runs = 0;
  uint64_t events = 0;
  uint64_t bytes = 0;

  Counts &operator+=(const Counts &other) {
    return *this = {runs + other.runs, events + other.events, bytes + other.bytes};
  }
};

/// Moves past the next event, and returns its size.
uint64_t skipEvent(replay::EventReader &events, uint32_t key) {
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
  /// Returns why the epoch fails, or null.
  const replay::EpochFailure *add(const Replayer &replayer, size_t epoch) {
    const Trace::Contents &contents = replayer.trace().contents();
    Walker walker(replayer, epoch);
    replay::EventWindow window;
    replay::EventReader events(contents.file(), contents.index().epochs[epoch], window);
    const ReplaySite *previous = nullptr;
    for (Event event; (event = walker.advance()) != Event::EpochEnd;) {
      if (event != Event::Tick)
        continue;
      const ReplaySite &site = walker.takeTick();
      ++sites_[&site].runs;
      try {
        if (!previous)
          events.begin();
        while (events.tick() == walker.instant().tick) {
          Counts &counts = countsFor(events.code(), &site, previous);
          ++counts.events;
          counts.bytes += skipEvent(events, *window.key);
        }
      } catch (const Error &) {
        // The replay reads the same chunks, so it says what is wrong with this one.
        if (const replay::EpochFailure *failure = verify(replayer.trace(), epoch).failure)
          return failure;
        throw;
      }
      previous = &site;
    }
    return walker.failure();
  }

  void add(const Profiler &other) {
    for (const auto &[site, counts] : other.sites_)
      sites_[site] += counts;
    for (const auto &[site, counts] : other.entries_)
      entries_[site] += counts;
    rest_ += other.rest_;
  }

  std::vector<LogSource> sources() const {
    // A call has two sites, and a line may have several of one kind.
    std::map<std::pair<std::string_view, const SourceLocation *>, Counts> merged;
    const auto merge = [&](std::string_view cause, const SourceLocation *location, const Counts &counts) {
      merged[{cause, location}] += counts;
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
    std::ranges::sort(found, {}, [](const LogSource &source) {
      const SourceLocation at = source.location ? *source.location : SourceLocation();
      return std::tuple(~source.bytes, std::string_view(source.cause), at.file, at.line, at.column, at.function,
                        source.runs, source.events);
    });
    return found;
  }

private:
  Counts &countsFor(EventCode code, const ReplaySite *site, const ReplaySite *previous) {
    if (code <= EventCode::MissAt)
      return sites_[site];
    if (code == EventCode::Return && previous && previous->logs == replay::LogCause::CallResult)
      return sites_[previous];
    return code == EventCode::Enter ? entries_[site] : rest_;
  }

  support::PointerMap<ReplaySite, Counts> sites_;
  support::PointerMap<ReplaySite, Counts> entries_; // by the first site that ran
  Counts rest_;
};

} // namespace

LogProfile profileLog(const Trace &trace, unsigned jobs) {
  Replayer replayer(trace);
  replayer.markDoubtsLate();
  LogProfile profile;
  Profiler total;
  support::parallelMerge(trace.epochs().size(), jobs, [&](size_t epoch, unsigned) -> support::Merge {
    Profiler part;
    const replay::EpochFailure *failure = part.add(replayer, epoch);
    return [&, failure, part = std::move(part)] {
      total.add(part);
      if (failure)
        profile.failures.push_back(failure->sentence);
    };
  });
  profile.sources = total.sources();
  return profile;
}

} // namespace memreel::scan
