// Finds the stack variable at an address, by replaying to see the frames.
#include "names/search.h"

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
        layout ? layout->slotAt(layout->offsetOf(address, frame), view.locations[&frame - view.frames.data()])
               : nullptr;
    if (slot && !(isEarlier && (slot->isShared || frame.enteredTick > tick)))
      return layout->objectOf(*slot, frame, stream);
  }
  return std::nullopt;
}

} // namespace

std::optional<Object> findOnStacks(Names::Parts &parts, uint32_t process, uint64_t address, const When &at) {
  const Program &program = parts.program();
  if (const std::optional<Position> &own = at.at(); own && program.contents().stream(own->stream).process == process) {
    if (const auto later = parts.stacks.laterView(*own))
      if (auto found = findInView(program, *later, address, own->tick))
        return found;
    if (auto found = findInView(program, *parts.stacks.view(own->stream, at.limitOf(own->stream)), address, UINT64_MAX))
      return found;
  }
  for (const uint32_t stream : parts.threads().stackOwners(process, address, at.instant()))
    if (auto found = findInView(program, *parts.stacks.view(stream, at.limitOf(stream)), address, UINT64_MAX))
      return found;
  return std::nullopt;
}

} // namespace memreel::names
