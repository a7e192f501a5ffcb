#include "debugger/session/line_stepper.h"

#include "scan/walker.h"

#include <algorithm>

namespace memreel::debugger {
namespace {

/// All the stops of so many ticks are kept together, so most steps replay nothing.
constexpr uint64_t kBlockTicks = 32U << 10;
constexpr size_t kKeptBlocks = 16;
/// Whether a statement starts a line depends on the one before it, so the replay is followed from a little earlier.
constexpr uint64_t kLeadTicks = 256;
/// Each further stretch that is searched is so many times as long as the one before.
constexpr uint64_t kGrowth = 16;
/// On each side, for steps into calls, and as many for steps over them.
constexpr size_t kLikelyStops = 24;

class StopLister : public Visitor {
public:
  StopLister(uint64_t first, const std::function<bool(const Stop &)> &isLast) : first_(first), isLast_(isLast) {}

  std::vector<Stop> list;

private:
  void stops(Follower &follower, const Stop &stop) override {
    if (stop.moment.tick < first_ || (isLast_ && !isLast_(stop)))
      return;
    list.push_back(stop);
    if (isLast_)
      follower.finish();
  }

  uint64_t first_;
  const std::function<bool(const Stop &)> &isLast_;
};

} // namespace

std::vector<Stop> LineStepper::stopsIn(const replay::EpochEntry &epoch, uint64_t first, uint64_t end, uint32_t depth,
                                       const std::function<bool(const Stop &)> &isLast) {
  StopLister lister(first, isLast);
  debuggee_.doubt(
      walk_.visit(epoch, {.firstTick = first - std::min(first, kLeadTicks), .endTick = end, .depth = depth}, lister));
  return std::move(lister.list);
}

const std::vector<Stop> &LineStepper::blockAt(const replay::EpochEntry &epoch, uint64_t first) {
  if (const auto known = blocks_.find({&epoch, first}); known != blocks_.end())
    return known->second;
  std::vector<Stop> stops = stopsIn(epoch, first, first + kBlockTicks, kAnyDepth);
  if (blocks_.size() == kKeptBlocks)
    blocks_.clear();
  return blocks_[{&epoch, first}] = std::move(stops);
}

std::optional<Stop> LineStepper::find(Moment from, Direction direction, uint32_t depth,
                                      const std::function<bool(const Stop &)> &accepts, bool includesFrom) {
  const bool isForward = direction == Direction::Forward;
  const std::function<bool(const Stop &)> fits = [&](const Stop &stop) {
    const bool isBeyond = stop.moment == from ? includesFrom : isForward == (stop.moment > from);
    return isBeyond && stop.depth <= depth && accepts(stop);
  };
  const auto nearestOf = [&](const std::vector<Stop> &stops) -> std::optional<Stop> {
    const auto found = isForward ? std::ranges::find_if(stops, fits) : stops.end();
    const auto before = isForward ? stops.rend() : std::find_if(stops.rbegin(), stops.rend(), fits);
    return found != stops.end()     ? std::optional(*found)
           : before != stops.rend() ? std::optional(*before)
                                    : std::nullopt;
  };

  const auto all = debuggee_.trace.contents().epochsOf(from.stream);
  for (size_t step = 0; step < all.size(); ++step) {
    // An epoch also has the statements that lead up to its end tick.
    const replay::EpochEntry &epoch = *all[isForward ? step : all.size() - 1 - step];
    if (isForward ? epoch.epoch.endTick < from.tick : epoch.epoch.firstTick > from.tick)
      continue;
    uint64_t first = std::clamp(from.tick, epoch.epoch.firstTick, epoch.epoch.endTick) / kBlockTicks * kBlockTicks;
    std::optional<Stop> found = nearestOf(blockAt(epoch, first));
    if (!found && isForward && first + kBlockTicks <= epoch.epoch.endTick)
      found = nearestOf(stopsIn(epoch, first + kBlockTicks, replay::kNever, depth, fits));
    for (uint64_t length = kBlockTicks; !found && !isForward && first > epoch.epoch.firstTick; length *= kGrowth) {
      const uint64_t end = std::exchange(first, first - std::min(first, length));
      found = nearestOf(stopsIn(epoch, first, end, depth));
    }
    if (found)
      return found;
  }
  return std::nullopt;
}

std::vector<Moment> LineStepper::around(const Stop &stop, const std::function<bool(const Stop &)> &isShown) {
  const replay::EpochEntry &epoch = *scan::fromEpochAt(debuggee_.trace, stop.moment.position()).front();
  const std::vector<Stop> &block = blockAt(epoch, stop.moment.tick / kBlockTicks * kBlockTicks);
  std::set<Moment> moments{stop.moment};
  const auto addNearest = [&](auto next, const auto &end, uint32_t depth) {
    for (size_t added = 0; next != end && added < kLikelyStops; ++next) {
      if (next->depth <= depth && isShown(*next)) {
        moments.insert(next->moment);
        ++added;
      }
    }
  };
  const auto place = std::ranges::lower_bound(block, stop.moment, {}, &Stop::moment);
  for (const uint32_t depth : {kAnyDepth, stop.depth}) {
    addNearest(place, block.end(), depth);
    addNearest(std::reverse_iterator(place), block.rend(), depth);
  }
  return {moments.begin(), moments.end()};
}

} // namespace memreel::debugger
