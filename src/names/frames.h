// The variables in a function's frame.
#pragma once

#include "names/shapes.h"
#include "replay/call_tracker.h"

#include <algorithm>

namespace memreel::names {

struct Slot {
  uint64_t start = 0; // from FrameLayout::low
  uint64_t size = 0;
  const Shape *shape = nullptr;
  std::span<const uint32_t> live; // as in format::VariableSymbol
  uint32_t linked = 0;            // likewise
  bool isShared = false;          // another has some of its bytes at other times
};

struct FrameLayout {
  int64_t low = 0; // from the frame's address
  uint64_t size = 0;
  std::vector<Slot> slots; // by start
  std::span<const SourceLocation> locations;

  uint64_t offsetOf(uint64_t address, const replay::Frame &frame) const { return address - frame.address - low; }

  /// `where` is the function's current position, or null.
  bool isLive(const Slot &slot, const SourceLocation *where) const {
    if (slot.live.empty())
      return true;
    const uint64_t index =
        (reinterpret_cast<uintptr_t>(where) - reinterpret_cast<uintptr_t>(locations.data())) / sizeof *where;
    return index < locations.size() && (std::ranges::upper_bound(slot.live, index) - slot.live.begin()) % 2 == 1;
  }

  /// Null unless just one variable can be there.
  const Slot *slotAt(uint64_t offset, const SourceLocation *where) const {
    const Slot *found = nullptr;
    for (auto slot = std::ranges::upper_bound(slots, offset, {}, &Slot::start); slot != slots.begin();) {
      --slot;
      const bool covers = offset - slot->start < slot->size;
      if (!slot->isShared)
        return covers ? &*slot : found;
      if (covers && isLive(*slot, where) && std::exchange(found, &*slot))
        return nullptr;
    }
    return found;
  }

  Object objectOf(const Slot &slot, const replay::Frame &frame, const Stream &stream) const {
    Object object = names::objectOf(*slot.shape, stream.process, frame.address + low + slot.start, slot.size);
    object.thread = stream.thread;
    if (!frame.isListed)
      object.born = Position{stream.id, frame.enteredTick};
    return object;
  }
};

/// The one or two frames that may hold an address. The stack grows down, and variables lie on both sides of a frame's
/// address.
inline std::span<const replay::Frame> framesAround(std::span<const replay::Frame> frames, uint64_t address) {
  const size_t above =
      std::ranges::partition_point(frames, [&](const replay::Frame &frame) { return frame.address > address; }) -
      frames.begin();
  const size_t first = above > 0 ? above - 1 : 0;
  return frames.subspan(first, std::min(above + 1, frames.size()) - first);
}

} // namespace memreel::names
