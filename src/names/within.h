// Names more bytes of an object that has been found, without searching again.
#pragma once

#include "names/names.h"

namespace memreel::names {

/// As Names::describe, for bytes that start in the object.
Place describeWithin(const Names &names, const Object &object, uint64_t address, uint64_t size);
const Type &arrayOf(const Names &names, const Type &element, uint64_t count);

} // namespace memreel::names
