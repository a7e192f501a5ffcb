// Between the bytes of an object and their field paths.
#pragma once

#include "names/objects.h"
#include "names/type_table.h"

namespace memreel::names {

/// "config", "heap@list.c:12#3".
std::string nameOf(const Object &object);
/// Names the bytes by what starts at the first of them.
Place placeIn(const Object &object, uint64_t address, uint64_t size, const TypeTable &types);

/// Also in base classes and anonymous members; its offset is then from the start of `record`. A name may start with
/// that of a base class and `::`.
std::optional<Field> findField(const Type &record, std::string_view name);
std::vector<std::string> fieldNames(const Type &record);

} // namespace memreel::names
