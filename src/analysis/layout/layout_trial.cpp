#include "analysis/layout/layout_trial.h"

namespace memreel::analysis {

StructAccess StructAccess::of(const Batch &batch, size_t i, StructMaps &maps) {
  const Touch &touch = batch.touches[i];
  const Placement &placement = batch.placements[i];
  StructAccess access{globalAddress(batch.process, touch.address),
                      batch.thread,
                      kNoStruct,
                      0,
                      placement.outerOffset,
                      touch.size,
                      touch.write,
                      touch.counted};
  const names::Type *outer = (*batch.contexts)[touch.context].outer;
  if (!outer)
    return access;
  access.map = maps.of(*outer).id;
  if (const uint64_t instance = touch.address - placement.outerOffset; instance > placement.objectAddress)
    access.index = (instance - placement.objectAddress) / outer->size;
  return access;
}

HierarchyShape onlyFirstLevel(HierarchyShape shape) {
  shape.l2.reset();
  shape.ll = {shape.l1.line, 1, shape.l1.line};
  return shape;
}

LayoutTrial::LayoutTrial(const HierarchyShape &shape, const StructMaps &maps, const StructMap *target,
                         Arrangement arrangement)
    : maps_(&maps), target_(target), holdsTarget_(maps, target), arrangement_(std::move(arrangement)), model_(shape) {}

void LayoutTrial::see(std::span<const StructAccess> accesses) {
  for (auto access = accesses.begin(); access != accesses.end();) {
    const uint32_t thread = access->thread;
    Run run(model_, model_.coreOf(thread), counter_);
    for (; access != accesses.end() && access->thread == thread; ++access) {
      if (target_ && access->map != StructAccess::kNoStruct && holdsTarget_(access->map))
        move(*access, run);
      else
        run.access(access->address, access->size, access->write, access->counted);
    }
  }
}

void LayoutTrial::move(const StructAccess &access, Run &run) const {
  auto touch = [&](uint64_t address, uint64_t size) {
    if (size != 0)
      run.access(address, size, access.write, access.counted);
  };
  uint64_t done = access.address;
  forEachPiece(access.piece(*maps_), [&](const StructPiece &piece) {
    if (piece.map != target_)
      return;
    touch(done, piece.instance + piece.from - done);
    done = piece.instance + piece.to;
    const uint64_t instance = piece.instance - piece.index * (target_->size - arrangement_.size);
    if (piece.from == 0 && piece.to == target_->size)
      return touch(instance, arrangement_.size);
    target_->forEachSlot(piece.from, piece.to, [&](size_t slot, uint64_t from, uint64_t to) {
      touch(instance + arrangement_.begins[slot] + from, to - from);
    });
  });
  touch(done, access.address + access.size - done);
}

} // namespace memreel::analysis
