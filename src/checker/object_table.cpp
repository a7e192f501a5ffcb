#include "checker/object_table.h"

#include <stdexcept>

namespace memreel::checker {

ObjectTable::ObjectTable() : objects_(2) {
  objects_[kUnknownSlot].size = UINT64_MAX;
  objects_[kUnknownSlot].exposure = kFullyExposed;
  objects_[kUntakenSlot].tag = TrackedObject::kEnded;
}

TrackedObject &ObjectTable::add(Region region, uint32_t detail, uint64_t start, uint64_t size) {
  if (freeSlots_.empty()) {
    if (objects_.size() >> pointer_tag::kSlotBits != 0)
      throw std::length_error(
          "a process has over 67 million live objects, which is more than can be checked; record a smaller input");
    freeSlots_.push_back(objects_.size());
    objects_.emplace_back();
  }
  const uint32_t slot = freeSlots_.back();
  freeSlots_.pop_back();
  TrackedObject &object = objects_[slot];
  const uint16_t generation = object.generation + 1;
  object = {.tag = pointer_tag::make(region, detail, generation, slot),
            .start = start,
            .size = size,
            .generation = generation,
            .forgottenUpTo = object.forgottenUpTo,
            .born = {},
            .lastLoss = {}};
  return object;
}

void ObjectTable::end(uint32_t slot) {
  TrackedObject &object = objects_[slot];
  if (!isPointer(object.tag))
    return;
  object.tag = TrackedObject::kEnded;
  // A slot that has used all of its generations is given up, so that no tag is ever made twice.
  if (object.generation != UINT16_MAX)
    freeSlots_.push_back(slot);
}

void ObjectTable::forget(uint32_t slot) {
  objects_[slot].forgottenUpTo = objects_[slot].generation;
  end(slot);
}

} // namespace memreel::checker
