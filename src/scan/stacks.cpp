#include "scan/stacks.h"

#include "support/scheduler.h"

#include <algorithm>

namespace memreel::scan {
namespace {

/// Each may hold a mirror. One that has been dropped is replayed again when it is next asked for.
constexpr size_t kMostFollowed = 64;

} // namespace

Calls callsBefore(const Trace &trace, Position position, const SourceLocation *innermost) {
  const Walker::Epochs epochs = fromEpochAt(trace, position);
  if (epochs.empty() || epochs.front()->epoch.firstTick > position.tick)
    return {};
  Replayer replayer(trace);
  replayer.markDoubtsLate();
  Walker walker(replayer, epochs.first(1));
  if (!walker.skipTo(position.tick) && walker.failure() && walker.instant().tick < position.tick)
    return {.stack = {{}, true}, .frames = {}, .failure = walker.failure()};
  const std::span<const replay::Frame> frames = walker.calls().frames();
  return {
      walker.calls().stackAt(innermost), {frames.begin(), frames.end()}, frames.empty() ? 0 : frames.back().address};
}

std::vector<CallStack> stacksAt(const Trace &trace, const std::vector<Position> &positions, unsigned jobs) {
  std::map<const replay::EpochEntry *, std::multimap<uint64_t, size_t>> byEpoch; // and then by tick
  for (size_t i = 0; i < positions.size(); ++i)
    if (const Walker::Epochs epochs = fromEpochAt(trace, positions[i]); !epochs.empty())
      byEpoch[epochs.front()].emplace(positions[i].tick, i);
  const std::vector<std::pair<const replay::EpochEntry *, std::multimap<uint64_t, size_t>>> work(byEpoch.begin(),
                                                                                                 byEpoch.end());
  Replayer replayer(trace);
  replayer.markDoubtsLate();
  std::vector<CallStack> stacks(positions.size(), {{}, true});
  support::parallelFor(work.size(), jobs, [&](size_t item) {
    Walker walker(replayer, trace.contents().indexOf(*work[item].first));
    for (const auto &[tick, index] : work[item].second) {
      const auto isThere = [&] { return walker.access().site && walker.access().position.tick == tick; };
      if (!isThere() && walker.skipTo(tick) && walker.advance() == Event::Tick)
        walker.takeTick();
      if (isThere())
        stacks[index] = walker.callStack();
    }
  });
  return stacks;
}

const Walker *StackFollower::waitingAt(uint32_t stream, Instant now) {
  const Walker::Epochs all = replayer_.trace().contents().epochsOf(stream);
  const size_t begun =
      std::ranges::partition_point(all, [&](const replay::EpochEntry *entry) { return startOf(*entry) < now; }) -
      all.begin();
  if (begun == 0)
    return nullptr;
  auto known = std::ranges::find(followed_, stream, &Followed::stream);
  if (known == followed_.end() && followed_.size() < kMostFollowed)
    known = followed_.emplace(known);
  known = known == followed_.end() ? followed_.begin() : known;
  std::rotate(known, known + 1, followed_.end());

  Followed &followed = followed_.back();
  if (followed.stream != stream || now.stamp < followed.asked.stamp ||
      followed.walker->instant().tick < all[begun - 1]->epoch.firstTick)
    followed.walker = std::make_unique<Walker>(replayer_, all.subspan(begun - 1));
  followed.stream = stream;
  followed.asked = now;
  Walker &walker = *followed.walker;
  while (!walker.isDone() && walker.instant() < now)
    if (walker.advance() == Event::Tick)
      walker.skipTicks();
  return &walker;
}

} // namespace memreel::scan
