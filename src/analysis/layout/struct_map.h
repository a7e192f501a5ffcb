// Finds the fields that some bytes cover, in a struct and in the structs inside it.
#pragma once

#include "names/types.h"
#include "support/pointer_map.h"

#include <algorithm>
#include <deque>

namespace memreel::analysis {

struct StructMap;

/// Bytes that move as one: a field, or a run of bit-fields.
struct Slot {
  uint64_t begin = 0;
  uint64_t size = 0;
  uint64_t end = 0;        // for a flexible array, beyond any access
  uint32_t firstField = 0; // in StructMap::fields
  uint32_t fieldCount = 1;
  const StructMap *inner = nullptr; // the struct that it is, or is an array of
};

struct StructMap {
  const names::Type *type = nullptr;
  uint32_t id = 0;
  uint64_t size = 0;
  uint64_t end = 0; // its size, unless it ends in a flexible array
  std::vector<const names::Field *> fields;
  std::vector<Slot> slots; // by offset; they do not overlap, but some are empty
  bool hasInner = false;

  bool isFlexible() const { return end != size; }
  /// Calls `visit(index, from, to)` for each slot with bytes in the range, with offsets in the slot.
  template <class Visit>
  void forEachSlot(uint64_t from, uint64_t to, const Visit &visit) const {
    auto slot = std::ranges::partition_point(slots, [from](const Slot &each) { return each.end <= from; });
    for (; slot != slots.end() && slot->begin < to; ++slot)
      if (slot->begin != slot->end)
        visit(static_cast<size_t>(slot - slots.begin()), std::max(from, slot->begin) - slot->begin,
              std::min(to, slot->end) - slot->begin);
  }
};

/// Some bytes of one instance of a struct.
struct StructPiece {
  const StructMap *map;
  uint64_t instance; // its address
  uint64_t index;    // in its array, or zero
  uint64_t from;
  uint64_t to;
};

/// Visits each instance that the bytes cover, by address, and each before those inside it. Bytes past the end of the
/// first lie in the next elements of its array.
template <class Visit>
void forEachPiece(StructPiece rest, const Visit &visit) {
  const StructMap &map = *rest.map;
  while (rest.from < map.end) {
    const StructPiece piece{&map, rest.instance, rest.index, rest.from, std::min(rest.to, map.end)};
    visit(piece);
    if (map.hasInner)
      map.forEachSlot(piece.from, piece.to, [&](size_t index, uint64_t from, uint64_t to) {
        const Slot &slot = map.slots[index];
        if (!slot.inner)
          return;
        const uint64_t element = from < slot.inner->size ? 0 : from / slot.inner->size;
        const uint64_t start = element * slot.inner->size;
        forEachPiece({slot.inner, piece.instance + slot.begin + start, element, from - start, to - start}, visit);
      });
    if (piece.to == rest.to)
      return;
    rest = {&map, rest.instance + map.size, rest.index + 1, 0, rest.to - map.size};
  }
}

/// Makes each map once. Their ids count from zero.
class StructMaps {
public:
  /// The type is a struct whose size is not zero.
  const StructMap &of(const names::Type &type) { return *find(type, 0); }
  const std::deque<StructMap> &all() const { return maps_; }

private:
  const StructMap *find(const names::Type &type, unsigned depth);

  std::deque<StructMap> maps_;
  support::PointerMap<names::Type, const StructMap *> known_;
};

/// Tells whether a struct is a given one, or has it somewhere inside.
class HoldsStruct {
public:
  HoldsStruct(const StructMaps &maps, const StructMap *wanted) : maps_(&maps), wanted_(wanted) {}

  bool operator()(uint32_t map) {
    if (map >= answers_.size())
      answers_.resize(map + 1);
    if (!answers_[map]) [[unlikely]]
      answers_[map] = search(maps_->all()[map]);
    return *answers_[map];
  }

private:
  bool search(const StructMap &map) {
    return &map == wanted_ ||
           std::ranges::any_of(map.slots, [&](const Slot &slot) { return slot.inner && (*this)(slot.inner->id); });
  }

  const StructMaps *maps_;
  const StructMap *wanted_;
  std::vector<std::optional<bool>> answers_; // by id
};

/// A base class or a pointer to virtual functions, which the compiler places.
bool isImplicit(const names::Field &field);

} // namespace memreel::analysis
