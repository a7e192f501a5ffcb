// What the memory checker knows of each 64-bit word, in a register or in memory, beside its value: which of its bits
// are uninitialised, and which object it points to.
#pragma once

#include "memreel/trace.h"

#include <bit>

namespace memreel::checker {

/// A word's provenance: the object that it was made from as a pointer. If the word has uninitialised bits, their
/// origin.
using Tag = uint64_t;

struct Shadow {
  uint64_t undefined = 0; // a mask of bits
  Tag tag = 0;

  bool isPlain() const { return (undefined | tag) == 0; }
};

enum class Region : uint8_t { None, Heap, Stack, Static };

/// A pointer's tag is, from the top: its Region, a detail, a generation, and a slot of the ObjectTable. Slots are
/// reused, so the tag of an object that has ended equals that of no other, and the detail is all that is left to name
/// it by.
namespace pointer_tag {

inline constexpr unsigned kSlotBits = 26;
inline constexpr unsigned kGenerationBits = 16;
inline constexpr unsigned kDetailBits = 20;
inline constexpr unsigned kRegionShift = kSlotBits + kGenerationBits + kDetailBits;

constexpr Tag make(Region region, uint32_t detail, uint32_t generation, uint32_t slot) {
  return Tag{static_cast<uint8_t>(region)} << kRegionShift | Tag{detail} << (kSlotBits + kGenerationBits) |
         Tag{generation} << kSlotBits | slot;
}

} // namespace pointer_tag

constexpr Region regionOf(Tag tag) { return static_cast<Region>(tag >> pointer_tag::kRegionShift); }
constexpr bool isPointer(Tag tag) { return regionOf(tag) != Region::None; }
constexpr uint32_t slotOf(Tag tag) { return tag % (1U << pointer_tag::kSlotBits); }
constexpr uint16_t generationOf(Tag tag) { return static_cast<uint16_t>(tag >> pointer_tag::kSlotBits); }
/// For a stack variable, its index among the process's. For a heap block, see blockDetail.
constexpr uint32_t detailOf(Tag tag) {
  return (tag >> (pointer_tag::kSlotBits + pointer_tag::kGenerationBits)) % (1U << pointer_tag::kDetailBits);
}

/// An integer that was computed from pointers, such as `new - old`. Adding it to a pointer may lead to another object.
inline constexpr Tag kMixedPointers = Tag{1} << pointer_tag::kSlotBits;

/// A position in 60 bits. That of stream zero is none, and stands for those that do not fit.
class PackedPosition {
public:
  static constexpr unsigned kBits = 60;

  PackedPosition() = default;
  explicit PackedPosition(Position position)
      : bits_(position.stream >> (kBits - kTickBits) == 0 && position.tick >> kTickBits == 0
                  ? uint64_t{position.stream} << kTickBits | position.tick
                  : 0) {}
  static PackedPosition fromBits(uint64_t bits) { return std::bit_cast<PackedPosition>(bits); }

  uint64_t bits() const { return bits_; }
  std::optional<Position> unpacked() const {
    return bits_ >> kTickBits == 0
               ? std::nullopt
               : std::optional(Position{static_cast<uint32_t>(bits_ >> kTickBits), bits_ % (1ULL << kTickBits)});
  }

private:
  static constexpr unsigned kTickBits = 42;
  uint64_t bits_ = 0;
};

/// The tags of uninitialised bits. Each has one of the two bits below a pointer's region.
namespace origin {

inline constexpr Tag kAllocation = Tag{1} << 61;
inline constexpr Tag kVariable = Tag{1} << 60;
/// Marks the bytes of a small block that has been freed, for pointers whose provenance is lost.
inline constexpr Tag kFreed = kAllocation | kVariable;

inline Tag ofAllocation(PackedPosition call) { return kAllocation | call.bits(); }
constexpr Tag ofVariable(uint32_t index) { return kVariable | index; }
constexpr uint64_t payloadOf(Tag tag) { return tag % kVariable; }

} // namespace origin

/// A mask of the lowest 1 to 8 bytes of a word.
constexpr uint64_t lowBytes(uint64_t count) { return ~uint64_t{0} >> (64 - 8 * count); }

} // namespace memreel::checker
