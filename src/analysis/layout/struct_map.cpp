#include "analysis/layout/struct_map.h"

namespace memreel::analysis {
namespace {

using names::Field;
using names::Type;
using names::TypeKind;

constexpr unsigned kMaxDepth = 64;
constexpr uint64_t kBeyondAnyAccess = uint64_t{1} << 62;

bool holdsNoData(const Type &type, unsigned depth = 0) {
  return type.kind == TypeKind::Struct && type.size <= 1 && depth < kMaxDepth &&
         std::ranges::all_of(type.fields, [&](const Field &field) { return holdsNoData(*field.type, depth + 1); });
}

/// Older C has a last array of one element in place of a flexible one.
bool mayRunOn(const Field &last) { return last.type->kind == TypeKind::Array && last.type->count <= 1; }

std::vector<Slot> slotsOf(const std::vector<const Field *> &fields, uint64_t structSize) {
  std::vector<Slot> slots;
  for (uint32_t i = 0; i < fields.size(); ++i) {
    const Field &field = *fields[i];
    const uint64_t size = field.isBase && holdsNoData(*field.type) ? 0 : field.size();
    const uint64_t begin = std::min(field.offset, structSize);
    const uint64_t end = begin + std::min(size, structSize - begin);
    if (i > 0 && field.bitSize != 0 && fields[i - 1]->bitSize != 0) {
      slots.back().end = std::max(slots.back().end, end);
      ++slots.back().fieldCount;
      continue;
    }
    // C++ puts fields in the padding of a base class.
    if (!slots.empty())
      slots.back().end = std::min(slots.back().end, begin);
    slots.push_back({.begin = begin, .end = end, .firstField = i});
  }
  for (Slot &slot : slots)
    slot.size = slot.end - slot.begin;
  if (!fields.empty() && mayRunOn(*fields.back()))
    slots.back().end = kBeyondAnyAccess;
  return slots;
}

} // namespace

bool isImplicit(const Field &field) { return field.isBase || field.name.starts_with("_vptr"); }

const StructMap *StructMaps::find(const Type &type, unsigned depth) {
  // Null while it is being made, so a damaged trace's struct cannot hold itself.
  if (const auto [known, isNew] = known_.emplace(&type, nullptr); !isNew)
    return known->second;
  StructMap map;
  map.type = &type;
  map.size = map.end = type.size;
  for (const Field &field : type.fields)
    map.fields.push_back(&field);
  std::ranges::sort(map.fields, {}, [](const Field *field) {
    return std::tuple(field->offset, field->bitOffset, field->size() != 0 && !holdsNoData(*field->type), field);
  });
  map.slots = slotsOf(map.fields, type.size);
  for (Slot &slot : map.slots) {
    const Type *element = map.fields[slot.firstField]->type;
    while (element && element->kind == TypeKind::Array)
      element = element->element;
    if (element && element->kind == TypeKind::Struct && element->size != 0 && depth < kMaxDepth)
      slot.inner = find(*element, depth + 1);
    map.hasInner |= slot.inner != nullptr;
    map.end = std::max(map.end, slot.end);
  }
  map.id = maps_.size();
  return known_[&type] = &maps_.emplace_back(std::move(map));
}

} // namespace memreel::analysis
