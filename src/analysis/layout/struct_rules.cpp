#include "analysis/layout/struct_rules.h"

namespace memreel::analysis {
namespace {

constexpr uint64_t kNotPacked = uint64_t{1} << 32;

uint64_t alignUp(uint64_t value, uint64_t alignment) { return (value + alignment - 1) / alignment * alignment; }

} // namespace

std::optional<StructRules> StructRules::of(const StructMap &map) {
  for (uint64_t packing : std::initializer_list<uint64_t>{kNotPacked, 8, 4, 2, 1})
    if (StructRules rules(map, packing); rules.explainsStruct())
      return rules;
  return std::nullopt;
}

StructRules::StructRules(const StructMap &map, uint64_t packing)
    : map_(&map), isPacked_(packing != kNotPacked), alignment_(std::clamp<uint64_t>(map.type->alignment, 1, packing)) {
  uint64_t end = 0;
  for (size_t i = 0; i < map.slots.size(); ++i) {
    const Slot &slot = map.slots[i];
    const names::Field &field = *map.fields[slot.firstField];
    uint64_t alignment = std::clamp<uint64_t>(field.type->alignment, 1, packing);
    // A field that lies further on than its type asks has an alignment of its own.
    while (field.bitSize == 0 && alignUp(end, alignment) < slot.begin && alignment < alignment_)
      alignment *= 2;
    alignments_.push_back(alignment);
    end = slot.begin + slot.size;
    if (map.isFlexible() && i + 1 == map.slots.size())
      break;
    const bool isFixed = isImplicit(field) || slot.size == 0;
    (isFixed ? fixed_ : movable_).push_back(i);
    if (isFixed && slot.size != 0)
      start_ = end;
  }
}

bool StructRules::explainsStruct() const {
  const Arrangement arrangement = arrange(movable_);
  return arrangement.size == map_->size && std::ranges::all_of(arrangement.order, [&](const PlacedField &placed) {
           const names::Field &field = *map_->fields[placed.field];
           return placed.offset == field.offset && placed.bitOffset == field.bitOffset;
         });
}

uint64_t StructRules::place(size_t index, uint64_t bit, Arrangement *into) const {
  const Slot &slot = map_->slots[index];
  for (size_t i = slot.firstField; i < slot.firstField + slot.fieldCount; ++i) {
    const names::Field &field = *map_->fields[i];
    const uint64_t unit = 8 * std::max<uint64_t>(field.type->size, 1);
    if (field.bitSize == 0)
      bit = alignUp(bit, 8 * alignments_[index]);
    else if (!isPacked_ && bit % unit + field.bitSize > unit)
      bit = alignUp(bit, unit);
    if (into && i == slot.firstField)
      into->begins[index] = bit / 8;
    if (into)
      into->order.push_back({i, bit / 8, static_cast<uint32_t>(bit % 8)});
    bit += field.bitSize != 0 ? field.bitSize : 8 * slot.size;
  }
  return bit;
}

Arrangement StructRules::arrange(const std::vector<size_t> &order) const {
  Arrangement arrangement;
  arrangement.begins.resize(map_->slots.size());
  for (size_t index : fixed_) {
    const Slot &slot = map_->slots[index];
    arrangement.begins[index] = slot.begin;
    arrangement.order.push_back({slot.firstField, slot.begin});
  }
  uint64_t end = 8 * start_;
  for (size_t index : order)
    end = place(index, end, &arrangement);
  if (map_->isFlexible())
    end = place(map_->slots.size() - 1, end, &arrangement);
  arrangement.size = alignUp(end, 8 * alignment_) / 8;
  return arrangement;
}

std::vector<size_t> StructRules::withGapsFilled(std::vector<size_t> order) const {
  uint64_t end = 8 * start_;
  for (auto next = order.begin(); next != order.end(); ++next) {
    const bool isBitField = map_->fields[map_->slots[*next].firstField]->bitSize != 0;
    if (const uint64_t aligned = alignUp(end, 8 * alignments_[*next]); aligned != end && !isBitField) {
      const auto filler = std::find_if(next, order.end(), [&](size_t slot) { return place(slot, end) <= aligned; });
      if (filler != order.end())
        std::rotate(next, filler, filler + 1);
    }
    end = place(*next, end);
  }
  return order;
}

} // namespace memreel::analysis
