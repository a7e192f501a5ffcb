// Finds the stack variable at an address, by replaying to see the frames.
#include "names/search.h"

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

} // namespace memreel::names
