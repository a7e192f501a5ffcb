#include "query/memory/parts.h"

#include <fmt/core.h>

namespace memreel::query {
namespace {

using names::Place;
using names::TypeKind;

const names::Type *elementType(const Place &place) {
  if (place.type)
    return place.type->kind == TypeKind::Array ? place.type->element : nullptr;
  const std::optional<names::Object> &object = place.object;
  const bool isWholeBlock =
      object && object->address == place.address && object->size == place.size && object->offset == 0;
  return isWholeBlock ? object->type : nullptr;
}

std::string operand(const std::string &name) { return name.starts_with('*') ? '(' + name + ')' : name; }

bool contains(const Place &place, const Span &part) {
  return spanOf(place).overlaps(part.address, 1) && spanOf(place).overlaps(part.last(), 1);
}

std::optional<Place> innerPart(const Place &place, const Span &part) {
  if (const uint64_t count = elementCount(place)) {
    const uint64_t index = (part.address - place.address) / elementType(place)->size;
    if (index < count && contains(elementOf(place, index), part))
      return elementOf(place, index);
  } else if (place.type && place.type->kind == TypeKind::Struct) {
    for (const names::Field &field : place.type->fields)
      if (field.bitSize == 0 && Span{0, place.address + field.offset, field.size()}.overlaps(part.address, 1))
        if (Place inner = fieldOf(place, field); contains(inner, part))
          return inner;
  }
  return std::nullopt;
}

} // namespace

bool isAggregate(const Place &place) {
  return elementCount(place) != 0 ||
         (place.type && (place.type->kind == TypeKind::Struct || place.type->kind == TypeKind::Union));
}

uint64_t elementCount(const Place &place) {
  const names::Type *element = elementType(place);
  if (!element || element->size == 0)
    return 0;
  return std::min(place.size / element->size, place.type ? UINT64_MAX : place.object->count);
}

bool isCharArray(const Place &place) {
  const names::Type *element = elementType(place);
  return element && element->isNarrowChar();
}

Place elementOf(const Place &place, uint64_t index) {
  Place element = place;
  element.type = elementType(place);
  element.size = element.type->size;
  element.address += index * element.size;
  if (!place.name.empty())
    element.name = fmt::format("{}[{}]", operand(place.name), index);
  return element;
}

Place fieldOf(const Place &place, const names::Field &field) {
  Place part = place;
  part.type = field.type;
  part.address += field.offset;
  part.size = field.size();
  part.bitOffset = field.bitOffset;
  part.bitSize = field.bitSize;
  if (place.name.starts_with('*') && !field.name.empty())
    part.name = fmt::format("{}->{}", operand(place.name.substr(1)), field.name);
  else if (!place.name.empty() && !field.name.empty())
    part.name = fmt::format("{}.{}", place.name, field.name);
  return part;
}

Place enclosingPart(const Place &place, const Span &part) {
  Place found = place;
  // Types come from the trace, so a bound keeps a malformed one from going round in circles.
  for (unsigned depth = 0; depth < 256; ++depth) {
    std::optional<Place> inner = innerPart(found, part);
    if (!inner)
      break;
    found = std::move(*inner);
  }
  return found;
}

} // namespace memreel::query
