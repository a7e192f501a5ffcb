// Finds a local variable's instance, by replaying epochs from the latest backwards.
#include "names/search.h"
#include "names/stack_finder.h"

#include <ranges>

namespace memreel::names {
namespace {

using replay::Frame;

struct Sighting {
  Instance instance;
  uint64_t stamp = 0;
};

/// Follows one variable through one epoch.
class InstanceScan {
public:
  InstanceScan(const Trace &trace, const Program &program, const Declaration &variable)
      : replayer_(trace), program_(program), variable_(variable), finder_(program) {
    replayer_.markDoubtsLate();
  }

  /// `isCurrent` if the stream has not gone past the epoch.
  std::optional<Sighting> run(const replay::EpochEntry *const &epoch, scan::Instant limit, bool isCurrent) {
    scan::Walker walker(replayer_, {&epoch, 1});
    stream_ = &program_.contents().stream(epoch->epoch.stream);
    used_ = {};
    isFirst_ = true;
    lastOtherUse_.clear();
    const uint64_t lastTick = limit.stream == stream_->id ? limit.tick : UINT64_MAX;
    for (scan::Event event; (event = walker.advance()) != scan::Event::End;) {
      if (event == scan::Event::Stamp && limit.stream != stream_->id && limit < walker.instant())
        break;
      if (event != scan::Event::Tick || walker.takeTick().kind > SiteKind::Write)
        continue;
      if (walker.access().position.tick <= lastTick)
        see(walker, walker.access());
      if (walker.access().position.tick >= lastTick)
        break;
    }
    if (isCurrent && hasLiveFrames(walker, limit))
      if (auto live = liveInstance(walker))
        return live;
    if (!used_.slot)
      return std::nullopt;
    Sighting sighting{instanceOf(*used_.layout, *used_.slot, frame_, born_), stamp_};
    for (Object &part : sighting.instance.parts)
      part.released =
          released_.value_or(Position{stream_->id, walker.instant().tick + (walker.instant().tick >= lastTick)});
    sighting.instance.lastSeen = Position{stream_->id, lastSeenTick_};
    return sighting;
  }

private:
  using Found = StackFinder::Found;

  void see(const scan::Walker &walker, const Access &access) {
    const std::span<const Frame> frames = walker.calls().frames();
    const Found found = finder_.find(walker, access.address, static_cast<const replay::ReplaySite *>(access.site)->id);
    const bool isOwn = found.slot && found.slot->shape->declaration == &variable_;
    if (isOwn)
      adopt(found, frames);
    else if (used_.slot && !released_ &&
             (depth_ >= frames.size() || !isSameCall(frames[depth_]) || takesItsBytes(walker, access)))
      released_ = access.position;
    if (!isOwn && found.slot && found.slot->isShared)
      noteOtherUse(found, access.position.tick);
    // Perhaps only other threads use it.
    for (size_t i = std::exchange(isFirst_, false) ? 0 : frames.size() - 1;
         i < frames.size() && (!used_.slot || released_); ++i)
      if (const Found &own = ownSlotIn(frames[i].function);
          own.slot && !own.slot->isShared && own.layout->isLive(*own.slot, walker.locationOf(frames[i])))
        adopt({&frames[i], own.layout, own.slot}, frames);
    if (!used_.slot || released_)
      return;
    if (isOwn || !used_.slot->isShared)
      lastSeenTick_ = access.position.tick;
    stamp_ = walker.stamp();
  }

  void adopt(const Found &found, std::span<const Frame> frames) {
    used_ = found;
    frame_ = *found.frame;
    depth_ = found.frame - frames.data();
    born_ = birthOf(*found.slot, frame_);
    released_.reset();
  }

  /// The first slot that the variable has in that function, if any.
  const Found &ownSlotIn(uint32_t function) {
    auto &[known, found] = ownSlots_[function % ownSlots_.size()];
    if (std::exchange(known, function) != function) {
      found = {nullptr, program_.frameOf(function), nullptr};
      for (const Slot &slot : found.layout ? std::span(found.layout->slots) : std::span<const Slot>())
        if (!found.slot && slot.shape->declaration == &variable_)
          found.slot = &slot;
    }
    return found;
  }

  void noteOtherUse(const Found &other, uint64_t tick) {
    if (!ownSlotIn(other.frame->function).slot)
      return;
    for (const Slot &slot : other.layout->slots)
      if (slot.shape->declaration == &variable_ && slot.start < other.slot->start + other.slot->size &&
          other.slot->start < slot.start + slot.size)
        lastOtherUse_[{&slot, other.frame->address}] = tick;
  }

  /// What another variable left in shared bytes is no part of this one's history.
  std::optional<Position> birthOf(const Slot &slot, const Frame &frame) const {
    const auto other = slot.isShared ? lastOtherUse_.find({&slot, frame.address}) : lastOtherUse_.end();
    if (other != lastOtherUse_.end() && other->second >= frame.enteredTick)
      return Position{stream_->id, other->second + 1};
    return frame.isListed ? std::nullopt : std::optional(Position{stream_->id, frame.enteredTick});
  }

  bool isSameCall(const Frame &frame) const {
    return frame.address == frame_.address && frame.function == frame_.function &&
           (frame.isListed || frame.enteredTick == frame_.enteredTick);
  }

  bool takesItsBytes(const scan::Walker &walker, const Access &access) const {
    if (!used_.slot->isShared)
      return false;
    const Object bytes = used_.layout->objectOf(*used_.slot, frame_, *stream_);
    return (access.address - bytes.address < bytes.size || bytes.address - access.address < access.value.size()) &&
           !used_.layout->isLive(*used_.slot, walker.locationOf(walker.calls().frames()[depth_]));
  }

  std::optional<Sighting> liveInstance(const scan::Walker &walker) const {
    for (const Frame &frame : std::views::reverse(walker.calls().frames())) {
      const FrameLayout *layout = program_.frameOf(frame.function);
      // Of several inlined copies, the one that was used last.
      if (used_.slot && !released_ && isSameCall(frame) && layout->isLive(*used_.slot, walker.locationOf(frame)))
        return Sighting{instanceOf(*layout, *used_.slot, frame, born_), UINT64_MAX};
      for (const Slot &slot : layout ? std::span(layout->slots) : std::span<const Slot>())
        if (slot.shape->declaration == &variable_ && layout->isLive(slot, walker.locationOf(frame)))
          return Sighting{instanceOf(*layout, slot, frame, birthOf(slot, frame)), UINT64_MAX};
    }
    return std::nullopt;
  }

  /// With the other parts of a split variable, unless inlining has made several copies of them.
  Instance instanceOf(const FrameLayout &layout, const Slot &found, const Frame &frame,
                      std::optional<Position> born) const {
    const auto copiesOf = [&](const Slot &part) {
      return std::ranges::count_if(layout.slots, [&](const Slot &slot) {
        return slot.shape->declaration == &variable_ && slot.shape->offset == part.shape->offset;
      });
    };
    Instance instance;
    for (const Slot &slot : layout.slots)
      if (&slot == &found || (slot.shape->declaration == &variable_ && copiesOf(slot) == 1 && copiesOf(found) == 1))
        instance.parts.push_back(layout.objectOf(slot, frame, *stream_));
    if (instance.parts.size() == 1)
      instance.parts.front().born = born;
    return instance;
  }

  scan::Replayer replayer_;
  const Program &program_;
  const Declaration &variable_;
  StackFinder finder_;
  const Stream *stream_ = nullptr;
  bool isFirst_ = true; // no access of the epoch has been seen
  std::array<std::pair<uint32_t, Found>, 256> ownSlots_{};
  std::map<std::pair<const Slot *, uint64_t>, uint64_t> lastOtherUse_; // by slot and frame

  // The most recent instance.
  Found used_;
  std::optional<Position> born_;
  Frame frame_;
  size_t depth_ = 0;
  uint64_t lastSeenTick_ = 0;
  uint64_t stamp_ = 0;
  std::optional<Position> released_;
};

/// An epoch, with the stamp by which it was over.
struct Candidate {
  const replay::EpochEntry *const *epoch;
  scan::Instant limit;
  uint64_t endStamp;
};

} // namespace

std::optional<Instance> findInstance(Names::Parts &parts, const Declaration &variable, uint32_t process,
                                     uint32_t thread, const When &at) {
  const Trace::Contents &contents = parts.trace.contents();
  InstanceScan search(parts.trace, parts.program(), variable);
  std::vector<Candidate> candidates;
  for (const Stream &stream : contents.streams()) {
    if (stream.process != process || (thread != 0 && stream.thread != thread))
      continue;
    const scan::Instant limit = at.limitOf(stream.id);
    const auto epochs = epochsBegunBy(parts.trace, stream.id, limit);
    for (size_t i = 0; i < epochs.size(); ++i)
      candidates.push_back({&epochs[i], limit, i + 1 < epochs.size() ? epochs[i + 1]->stamp : UINT64_MAX});
  }
  std::ranges::sort(candidates, std::greater(), [](const Candidate &it) {
    return std::tuple(it.endStamp, it.limit.stream == (*it.epoch)->epoch.stream, (*it.epoch)->stamp);
  });
  std::optional<Sighting> best;
  for (const Candidate &candidate : candidates) {
    if (best && candidate.endStamp <= best->stamp)
      break;
    auto sighting = search.run(*candidate.epoch, candidate.limit, candidate.endStamp == UINT64_MAX);
    if (sighting && (!best || sighting->stamp > best->stamp))
      best = std::move(sighting);
  }
  return best ? std::optional(std::move(best->instance)) : std::nullopt;
}

} // namespace memreel::names
