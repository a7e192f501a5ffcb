// The objects of one process that pointers can be made from: heap blocks, globals, and stack variables whose address
// has been taken. It holds only those that are live, so it does not grow with the length of the run.
#pragma once

#include "checker/shadow.h"
#include "format/log.h"

namespace memreel::checker {

/// What untraced code may do with an object, since it has had a pointer to it or to something that leads to it.
enum Exposure : uint8_t {
  kMayBeWritten = 1, // at any time, so its bytes count as initialised
  kMayBeKept = 2,    // so it is no leak
  kFullyExposed = 3,
};

struct TrackedObject {
  Tag tag = 0; // kEnded while the slot is free
  uint64_t start = 0;
  uint64_t size = 0; // zero while a variable is out of scope
  uint8_t exposure = 0;
  format::HeapFamily family = format::HeapFamily::Unknown;
  bool isOutOfScope : 1 = false;
  bool isSeen : 1 = false;        // traced code has had a pointer to the block
  bool isFromLibrary : 1 = false; // a library allocated the block, and not the program itself
  uint16_t generation = 0;
  /// Those up to this one may have been forgotten, and not have ended.
  uint16_t forgottenUpTo = 0;
  PackedPosition born;
  /// When a pointer to the block was last overwritten, or the variable's scope last ended.
  PackedPosition lastLoss;

  bool holds(uint64_t address, uint64_t bytes) const {
    const uint64_t offset = address - start;
    return offset <= size && size - offset >= bytes;
  }

  static constexpr Tag kEnded = 1;
};

class ObjectTable {
public:
  /// Stands for whatever a pointer without provenance points at. Untraced code may own that.
  static constexpr uint32_t kUnknownSlot = 0;
  /// Stands for a stack variable whose address has not been taken.
  static constexpr uint32_t kUntakenSlot = 1;

  ObjectTable();

  TrackedObject &operator[](uint32_t slot) { return objects_[slot]; }
  std::span<TrackedObject> all() { return objects_; }
  /// Null if the tag is no pointer's, or its object has ended.
  TrackedObject *find(Tag tag) {
    return isPointer(tag) && objects_[slotOf(tag)].tag == tag ? &objects_[slotOf(tag)] : nullptr;
  }
  /// Whether a pointer's object, which `find` does not give, is known to have ended.
  bool hasEnded(Tag tag) const { return generationOf(tag) > objects_[slotOf(tag)].forgottenUpTo; }

  /// References to objects do not survive this.
  TrackedObject &add(Region region, uint32_t detail, uint64_t start, uint64_t size);
  void end(uint32_t slot);
  /// For an object that may or may not have ended. Its pointers are no longer checked.
  void forget(uint32_t slot);

private:
  std::vector<TrackedObject> objects_;
  std::vector<uint32_t> freeSlots_;
};

} // namespace memreel::checker
