#include "scan/overlap.h"

#include "scan/sync_log.h"
#include "scan/sync_tracker.h"

#include <deque>
#include <queue>

namespace memreel::scan {
namespace {

using Wait = Overlap::Wait;

/// Threads that run together take turns of this many ticks.
constexpr uint64_t kTurnTicks = 32;
/// Each takes the memory of a replay. A further one starts when one of these has ended.
constexpr size_t kMostRunning = 64;

/// A thread's time in its vector clock is its simulated time, so the clock says when the latest release was that it
/// has acquired.
class WaitFinder {
public:
  WaitFinder(const Trace &trace, std::map<uint32_t, std::vector<Wait>> &waits)
      : trace_(trace), order_(trace), waits_(waits) {}

  void read(Reader &reader) {
    reader.onEvent([this](Walker &walker, Event event) {
      Clock &clock = clockOf(walker);
      if (event == Event::Enter && clock.isHandler)
        waitUntil(clock, walker.instant().tick, now_);
      clock.tracker.takeEvent(walker, event);
    });
    while (Walker *walker = reader.nextRun()) {
      Clock &clock = clockOf(*walker);
      clock.tracker.takeTick(*walker, walker->takeRecord());
    }
  }

private:
  struct Clock {
    SyncTracker tracker;
    std::vector<Wait> &waits;
    bool isHandler;
    uint64_t acquired = 0; // the latest release
  };

  Clock &clockOf(const Walker &walker) {
    const Stream &stream = walker.stream();
    if (const auto known = clocks_.find(stream.id); known != clocks_.end())
      return known->second;
    // A process or a signal handler acquires nothing as it starts, so it starts at the present.
    const bool isHandler = !threads_.insert(stream.thread).second;
    const bool startsNow = processes_.insert(stream.process).second || isHandler;
    const Wait start{walker.instant().tick, startsNow ? now_ : order_.clockOf(stream).latestBesides(stream.thread) + 1};
    waits_[stream.id] = {start};
    const auto emit = [this, &stream](const SyncEvent &event, Instant instant) { see(stream, event, instant.tick); };
    return clocks_.emplace(stream.id, Clock{SyncTracker(trace_, emit, true), waits_[stream.id], isHandler})
        .first->second;
  }

  void see(const Stream &stream, const SyncEvent &event, uint64_t tick) {
    Clock &clock = clocks_.at(stream.id);
    now_ = clock.waits.back().timeAt(tick);
    order_.raiseTime(stream, now_);
    if (order_.see(stream, event))
      waitUntil(clock, tick, order_.clockOf(stream).latestBesides(stream.thread));
  }

  /// Even a thread that is already past the release ends its turn there, since the other may not have had its own yet.
  void waitUntil(Clock &clock, uint64_t tick, uint64_t release) {
    if (release <= clock.acquired)
      return;
    clock.acquired = release;
    now_ = std::max(clock.waits.back().timeAt(tick), release + 1);
    clock.waits.push_back({std::max(tick, clock.waits.back().tick), now_});
  }

  const Trace &trace_;
  HappensBefore order_;
  std::map<uint32_t, std::vector<Wait>> &waits_;
  std::unordered_map<uint32_t, Clock> clocks_;
  std::set<uint32_t> processes_;
  std::set<uint32_t> threads_;
  uint64_t now_ = 0; // of the last event
};

struct Track {
  std::span<const Wait> waits; // from the last that it has passed
  uint64_t tick = 0;
  std::unique_ptr<Overlap::Runner> runner{};
  bool hasWaited = true;

  /// Returns the time there.
  uint64_t moveTo(uint64_t next) {
    for (tick = next; waits.size() > 1 && waits[1].tick <= tick; waits = waits.subspan(1))
      hasWaited = true;
    return waits.front().timeAt(tick);
  }
};

} // namespace

bool Overlap::appliesTo(const Trace &trace) {
  const std::vector<Stream> &streams = trace.streams();
  return trace.recording().formatVersion >= 2 &&
         std::ranges::any_of(streams, [&](const Stream &stream) { return stream.thread != streams.front().thread; });
}

Overlap::Overlap(const Trace &trace, unsigned jobs) {
  const Scan scan(trace, {.sieve = synchronisationSieve(), .marksDoubtsLate = true, .jobs = jobs});
  Reader reader = scan.read();
  WaitFinder(trace, waits_).read(reader);
}

void Overlap::run(const Scan &scan, const std::function<std::unique_ptr<Runner>(const Part &)> &start) const {
  using Turn = std::pair<uint64_t, size_t>; // a time and a part
  const std::vector<Part> parts = scan.parts(Split::ByStream);
  std::vector<Track> tracks;
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns;
  for (const Part &part : parts) {
    const Epoch &first = scan.trace().epochs()[part.epochs.front()];
    turns.emplace(tracks.emplace_back(Track{waits_.at(first.stream)}).moveTo(first.firstTick), &part - parts.data());
  }
  std::deque<Turn> postponed;
  for (size_t running = 0; !turns.empty();) {
    const auto [time, index] = turns.top();
    turns.pop();
    Track &track = tracks[index];
    if (!track.runner && running == kMostRunning) {
      postponed.emplace_back(time, index);
      continue;
    }
    if (!track.runner) {
      track.runner = start(parts[index]);
      ++running;
    }
    uint64_t endTick = turns.empty() ? replay::kNever : track.tick + std::max(turns.top().first - time, kTurnTicks);
    endTick = track.waits.size() > 1 ? std::min(endTick, track.waits[1].tick) : endTick;
    if (const std::optional<uint64_t> next = track.runner->runUntil(endTick, std::exchange(track.hasWaited, false))) {
      turns.emplace(track.moveTo(*next), index);
      continue;
    }
    track.runner.reset();
    --running;
    if (!postponed.empty()) {
      turns.push(postponed.front());
      postponed.pop_front();
    }
  }
}

} // namespace memreel::scan
