// What the classes of the standard libraries keep where. All offsets are from the start of the type that is asked
// about.
#pragma once

#include "names/types.h"

namespace memreel::names {

/// The least deeply nested field of that name.
std::optional<Field> nestedField(const Type &record, std::string_view name);

/// A vector, string, span or slice.
struct Sequence {
  Field first;         // a pointer
  Field end;           // another, or else the number of elements
  const Type *element; // null if it is not known
};
std::optional<Sequence> sequenceIn(const Type &type);

/// The pointer in a sequence or a smart pointer.
std::optional<Field> pointerInside(const Type &type);

struct OptionalParts {
  Field value;
  Field isEngaged; // a bool
};
/// Of a std::optional.
std::optional<OptionalParts> optionalPartsOf(const Type &type);

} // namespace memreel::names
