// Searches that replay, to see frames.
#include "names/search.h"
#include "names/stack_finder.h"

#include <ranges>

namespace memreel::names {
namespace {

using replay::Frame;

/// `tick` may lie before the view, and then only what cannot have changed since is found.
std::optional<Object> findInView(const Program &program, const StackView &view, uint64_t address, uint64_t tick) {
  const Stream &stream = program.contents().stream(view.position.stream);
  const bool isEarlier = tick < view.position.tick;
  for (const Frame &frame : framesAround(view.frames, address)) {
    const FrameLayout *layout = program.frameOf(frame.function);
    const Slot *slot =
        layout ? layout->slotAt(layout->offsetOf(address, frame), view.positions[&frame - view.frames.data()])
               : nullptr;
    if (slot && !(isEarlier && (slot->isShared || frame.enteredTick > tick)))
      return objectOf(layout->extentOf(*slot, frame, stream.id), stream.process, stream.thread);
  }
  return std::nullopt;
}

/// A thread's stack lies just below its thread pointer, but for that of the first thread.
std::vector<uint32_t> streamsThatMayOwn(const Trace::Contents &contents, uint32_t process, uint64_t address) {
  uint64_t nearest = UINT64_MAX;
  for (const auto &[id, stream] : contents.index().streams)
    if (stream.definition.process == process && stream.definition.threadPointer > address)
      nearest = std::min(nearest, stream.definition.threadPointer);
  std::vector<uint32_t> streams;
  for (const Stream &stream : std::views::reverse(contents.streams())) {
    const uint64_t pointer = contents.index().streams.at(stream.id).definition.threadPointer;
    if (stream.process == process && (nearest == UINT64_MAX ? stream.systemThreadId == stream.pid
                                                            : pointer == nearest && pointer - address < (1ULL << 32)))
      streams.push_back(stream.id);
  }
  return streams;
}

struct Sighting {
  Instance instance;
  uint64_t stamp = 0;
};

/// Follows one variable through one epoch.
class InstanceScan {
public:
  InstanceScan(const Program &program, const Declaration &variable)
      : program_(program), variable_(variable), finder_(program) {}

  /// `isCurrent` if the stream has not gone past the epoch.
  std::optional<Sighting> run(const replay::EpochEntry *const &epoch, Limit limit, bool isCurrent) {
    const replay::Extras extras;
    replay::StreamReader reader(program_.contents(), {&epoch, 1}, extras);
    stream_ = &program_.contents().stream(epoch->epoch.stream);
    used_ = {};
    for (const Access *access = reader.next(limit.stamp); access && access->position.tick < limit.tick;
         access = reader.next(limit.stamp))
      see(reader, *access);
    if (isCurrent && (!reader.isDone() || limit.tick != UINT64_MAX || reader.leavesFrames()))
      if (auto live = liveInstance(reader))
        return live;
    if (!used_.slot)
      return std::nullopt;
    Sighting sighting{instanceOf(*used_.layout, *used_.slot, frame_), stamp_};
    for (Object &part : sighting.instance.parts)
      part.released = released_.value_or(reader.position());
    sighting.instance.lastSeen = Position{stream_->id, lastSeenTick_};
    return sighting;
  }

private:
  void see(const replay::StreamReader &reader, const Access &access) {
    const StackFinder::Found found = finder_.find(reader, access.address, hintFor(access));
    const std::span<const Frame> frames = reader.calls().frames();
    if (found.slot && found.slot->shape->declaration == &variable_) {
      used_ = found;
      frame_ = *found.frame;
      depth_ = found.frame - frames.data();
      released_.reset();
    } else if (!used_.slot || released_) {
      return;
    } else if (depth_ >= frames.size() || !isSameCall(frames[depth_]) || takesItsBytes(reader, access)) {
      released_ = access.position;
      return;
    }
    if (found.slot == used_.slot || !used_.slot->isShared)
      lastSeenTick_ = access.position.tick;
    stamp_ = reader.stamp();
  }

  bool isSameCall(const Frame &frame) const {
    return frame.address == frame_.address && frame.function == frame_.function &&
           (frame.isListed || frame.enteredTick == frame_.enteredTick);
  }

  bool takesItsBytes(const replay::StreamReader &reader, const Access &access) const {
    if (!used_.slot->isShared)
      return false;
    const Extent bytes = used_.layout->extentOf(*used_.slot, frame_, 0);
    return (bytes.contains(access.address) || bytes.address - access.address < access.value.size()) &&
           !used_.layout->isLive(*used_.slot, positionOf(reader.calls().frames()[depth_], reader));
  }

  std::optional<Sighting> liveInstance(const replay::StreamReader &reader) const {
    for (const Frame &frame : std::views::reverse(reader.calls().frames())) {
      const FrameLayout *layout = program_.frameOf(frame.function);
      for (const Slot &slot : layout ? std::span(layout->slots) : std::span<const Slot>())
        if (slot.shape->declaration == &variable_ && layout->isLive(slot, positionOf(frame, reader)))
          return Sighting{instanceOf(*layout, slot, frame), UINT64_MAX};
    }
    return std::nullopt;
  }

  /// With the other parts of a split variable, unless inlining has made several copies of them.
  Instance instanceOf(const FrameLayout &layout, const Slot &found, const Frame &frame) const {
    const auto copiesOf = [&](const Slot &part) {
      return std::ranges::count_if(layout.slots, [&](const Slot &slot) {
        return slot.shape->declaration == &variable_ && slot.shape->offset == part.shape->offset;
      });
    };
    Instance instance;
    for (const Slot &slot : layout.slots)
      if (&slot == &found || (slot.shape->declaration == &variable_ && copiesOf(slot) == 1 && copiesOf(found) == 1))
        instance.parts.push_back(
            objectOf(layout.extentOf(slot, frame, stream_->id), stream_->process, stream_->thread));
    return instance;
  }

  const Program &program_;
  const Declaration &variable_;
  StackFinder finder_;
  const Stream *stream_ = nullptr;
  StackFinder::Found used_; // last
  Frame frame_;
  size_t depth_ = 0;
  uint64_t lastSeenTick_ = 0;
  uint64_t stamp_ = 0;
  std::optional<Position> released_;
};

/// An epoch, with the stamp by which it was over.
struct Candidate {
  const replay::EpochEntry *const *epoch;
  Limit limit;
  uint64_t endStamp;
};

} // namespace

std::optional<Object> findOnStacks(Names::Parts &parts, uint32_t process, uint64_t address, Moment &at) {
  const Program &program = parts.program();
  std::vector<uint32_t> streams = streamsThatMayOwn(program.contents(), process, address);
  if (const std::optional<Position> &own = at.at(); own && program.contents().stream(own->stream).process == process) {
    if (const auto later = parts.stacks.laterView(*own))
      if (auto found = findInView(program, *later, address, own->tick))
        return found;
    streams.insert(streams.begin(), own->stream);
  }
  for (const uint32_t stream : streams)
    if (auto found = findInView(program, *parts.stacks.view(stream, at.limitOf(stream)), address, UINT64_MAX))
      return found;
  return std::nullopt;
}

std::optional<Instance> findInstance(Names::Parts &parts, const Declaration &variable, uint32_t process,
                                     uint32_t thread, Moment &at) {
  const Trace::Contents &contents = parts.trace.contents();
  InstanceScan scan(parts.program(), variable);
  std::vector<Candidate> candidates;
  for (const Stream &stream : contents.streams()) {
    if (stream.process != process || (thread != 0 && stream.thread != thread))
      continue;
    const Limit limit = at.limitOf(stream.id);
    const auto epochs = limit.epochsOf(contents, stream.id);
    for (size_t i = 0; i < epochs.size(); ++i)
      candidates.push_back({&epochs[i], limit, i + 1 < epochs.size() ? epochs[i + 1]->stamp : UINT64_MAX});
  }
  std::ranges::sort(candidates, std::greater(), [](const Candidate &it) {
    return std::tuple(it.endStamp, it.limit.tick != UINT64_MAX, (*it.epoch)->stamp);
  });
  std::optional<Sighting> best;
  for (const Candidate &candidate : candidates) {
    if (best && candidate.endStamp <= best->stamp)
      break;
    auto sighting = scan.run(*candidate.epoch, candidate.limit, candidate.endStamp == UINT64_MAX);
    if (sighting && (!best || sighting->stamp > best->stamp))
      best = std::move(sighting);
  }
  return best ? std::optional(std::move(best->instance)) : std::nullopt;
}

} // namespace memreel::names
