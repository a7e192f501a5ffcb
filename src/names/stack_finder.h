// Finds the stack variable at an address as a stream is read.
#pragma once

#include "names/program.h"
#include "names/when.h"

namespace memreel::names {

/// For one thread.
class StackFinder {
public:
  struct Found {
    const replay::Frame *frame = nullptr;
    const FrameLayout *layout = nullptr;
    const Slot *slot = nullptr; // null if there is no variable
  };

  explicit StackFinder(const Program &program) : program_(program), reach_(program.frameReach()) {}

  /// `hint` tells lookups apart that tend to find the same, such as those for one site.
  Found find(const scan::Walker &walker, uint64_t address, size_t hint) {
    const std::span<const replay::Frame> frames = walker.calls().frames();
    if (frames.empty())
      return {};
    const replay::Frame &innermost = frames.back();
    if (address - innermost.address + reach_ < 2 * reach_)
      if (const Found found = findIn(innermost, walker, address, hint); found.slot)
        return found;
    if (address - innermost.address > frames.front().address - innermost.address + reach_)
      return {};
    for (const replay::Frame &frame : framesAround(frames.first(frames.size() - 1), address))
      if (const Found found = findIn(frame, walker, address, hint); found.slot)
        return found;
    return {};
  }

private:
  struct KnownLayout {
    uint32_t function = 0;
    const FrameLayout *layout = nullptr;
  };
  struct KnownSlot {
    const FrameLayout *layout = nullptr;
    const Slot *slot = nullptr;
    const SourceLocation *where = nullptr; // at which a shared slot was that variable's
  };

  Found findIn(const replay::Frame &frame, const scan::Walker &walker, uint64_t address, size_t hint) {
    KnownLayout &known = layouts_[frame.function % layouts_.size()];
    if (known.function != frame.function) [[unlikely]]
      known = {frame.function, program_.frameOf(frame.function)};
    const FrameLayout *layout = known.layout;
    const uint64_t offset = layout ? layout->offsetOf(address, frame) : 0;
    if (!layout || offset >= layout->size)
      return {};
    KnownSlot &last = slots_[hint % slots_.size()];
    if (last.layout != layout || offset - last.slot->start >= last.slot->size ||
        (last.slot->isShared && last.where != walker.locationOf(frame))) {
      const SourceLocation *where = walker.locationOf(frame);
      const Slot *slot = layout->slotAt(offset, where);
      if (!slot)
        return {};
      last = {layout, slot, where};
    }
    return {&frame, layout, last.slot};
  }

  const Program &program_;
  uint64_t reach_;
  std::array<KnownLayout, 1024> layouts_{};
  std::array<KnownSlot, 2048> slots_{};
};

} // namespace memreel::names
