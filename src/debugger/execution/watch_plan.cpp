#include "debugger/execution/watch_plan.h"

#include "replay/call_depth.h"

#include <algorithm>

namespace memreel::debugger {
namespace {

// With OpenCalls::Ends.
constexpr uint32_t kHeadTicks = 20'000;
constexpr uint32_t kTailTicks = 200'000;

void append(std::vector<TickRange> &ranges, TickRange range) {
  if (!ranges.empty() && ranges.back().end > range.first)
    ranges.back().end = std::max(ranges.back().end, range.end);
  else if (range.first < range.end)
    ranges.push_back(range);
}

void appendEnds(std::vector<TickRange> &chosen, std::span<const TickRange> ranges) {
  uint32_t left = kHeadTicks;
  for (auto range = ranges.begin(); range != ranges.end() && left > 0; ++range) {
    const uint32_t taken = std::min(left, range->end - range->first);
    chosen.push_back({range->first, range->first + taken});
    left -= taken;
  }
  left = kTailTicks;
  for (auto range = ranges.rbegin(); range != ranges.rend() && left > 0; ++range) {
    const uint32_t taken = std::min(left, range->end - range->first);
    chosen.push_back({range->end - taken, range->end});
    left -= taken;
  }
}

class Planner {
public:
  Planner(const Interest &interest, uint32_t first, uint32_t end) : interest_(interest), first_(first), end_(end) {}

  /// Returns whether it wants more.
  bool take(std::span<const replay::Record> records) {
    for (const replay::Record &record : records) {
      const replay::ReplaySite &site = *record.site;
      if (site.kind <= SiteKind::Write && tick_ < end_) [[likely]] {
        lastSite_ = &site;
        ++tick_;
      } else if (replay::isNotice(&site)) {
        takeNotice(record);
      } else if (tick_ >= end_) {
        return false;
      } else {
        takeOperation(record);
      }
      if (tick_ == end_)
        return false;
    }
    return true;
  }

  std::vector<TickRange> finish() {
    // What follows the last tick may be what failed.
    tick_ = std::min(tick_ + 1, end_);
    endRun();
    if (interest_.openCalls == OpenCalls::None)
      return std::move(chosen_);
    for (size_t call = 0; call < openStarts_.size(); ++call) {
      const std::span<const TickRange> own(open_.begin() + openStarts_[call],
                                           call + 1 < openStarts_.size() ? open_.begin() + openStarts_[call + 1]
                                                                         : open_.end());
      if (interest_.openCalls == OpenCalls::Starts && !own.empty())
        chosen_.push_back({own.front().first, own.front().first + 1});
      else if (interest_.openCalls == OpenCalls::Ends)
        appendEnds(chosen_, own);
      else
        chosen_.insert(chosen_.end(), own.begin(), own.end());
    }
    std::ranges::sort(chosen_, {}, &TickRange::first);
    std::vector<TickRange> merged;
    for (const TickRange range : chosen_)
      append(merged, range);
    return merged;
  }

private:
  /// A run is the ticks between two changes of the innermost call.
  void endRun() {
    const TickRange run{std::exchange(runStart_, tick_), tick_};
    const uint32_t depth = depth_.depth();
    if ((interest_.depth && depth <= *interest_.depth) ||
        (interest_.functions && (!lastSite_ || interest_.functions->contains(*lastSite_))))
      append(chosen_, {std::max(run.first, first_), std::max(run.end, first_)});
    lastSite_ = nullptr;
    if (interest_.openCalls == OpenCalls::None || run.first == run.end)
      return;
    closeCallsFrom(depth + 1);
    openStarts_.resize(depth + 1, open_.size());
    open_.push_back(run);
  }

  void closeCallsFrom(uint32_t depth) {
    if (depth >= openStarts_.size())
      return;
    open_.resize(openStarts_[depth]);
    openStarts_.resize(depth);
  }

  void takeOperation(const replay::Record &record) {
    const replay::ReplaySite &site = *record.site;
    lastSite_ = site.id != 0 ? &site : lastSite_;
    if (++tick_ == end_ || (site.kind != SiteKind::Call && site.kind != SiteKind::Return && !site.isTailCall))
      return;
    endRun();
    if (site.kind != SiteKind::Call)
      closeCallsFrom(depth_.depth());
    depth_.take(record);
  }

  void takeNotice(const replay::Record &record) {
    if (record.site == &replay::kNotices.stamp)
      return;
    endRun();
    depth_.take(record);
  }

  const Interest &interest_;
  uint32_t first_;
  uint32_t end_;
  uint32_t tick_ = 0;
  uint32_t runStart_ = 0;
  const replay::ReplaySite *lastSite_ = nullptr;
  replay::CallDepth depth_;
  std::vector<TickRange> chosen_;
  std::vector<TickRange> open_;    // the runs of the calls that are open, outermost first
  std::vector<size_t> openStarts_; // where those of each depth start
};

} // namespace

void FunctionSet::add(const FunctionInfo &function) {
  for (const replay::ReplaySite &site : function.code.sites) {
    sites_.resize(std::max<size_t>(sites_.size(), site.id + 1));
    sites_[site.id] = true;
  }
}

std::vector<TickRange> planWatching(const Trace &trace, const replay::EpochEntry &epoch, const Interest &interest) {
  const auto offsetOf = [&](uint64_t tick) {
    return static_cast<uint32_t>(std::clamp(tick, epoch.epoch.firstTick, epoch.epoch.endTick + 1) -
                                 epoch.epoch.firstTick);
  };
  const TickRange all{offsetOf(interest.firstTick), offsetOf(interest.endTick)};
  if (interest.depth == kAnyDepth && interest.openCalls == OpenCalls::None)
    return {all};
  Planner planner(interest, all.first, all.end);
  const std::unique_ptr<replay::Machine> machine = trace.contents().startReplay(epoch);
  for (bool wantsMore = all.end > 0; wantsMore;) {
    const replay::RecordBatch batch = machine->run();
    wantsMore = planner.take(batch.records) && !batch.endsEpoch;
  }
  std::vector<TickRange> plan = planner.finish();
  if (interest.thenAllBefore > interest.endTick)
    append(plan, {all.end, offsetOf(interest.thenAllBefore)});
  return plan;
}

} // namespace memreel::debugger
