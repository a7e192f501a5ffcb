// The fields and elements of a place.
#pragma once

#include "names/objects.h"
#include "query/memory/coordinates.h"

namespace memreel::query {

inline Span spanOf(const names::Place &place) { return {place.process, place.address, place.size}; }

/// A struct, union or array, or a block that holds several values.
bool isAggregate(const names::Place &place);
/// Zero unless it is an array, or such a block.
uint64_t elementCount(const names::Place &place);
/// An array or block of one-byte characters, even an empty one.
bool isCharArray(const names::Place &place);
inline bool isText(const names::Place &place) { return isCharArray(place) && elementCount(place) != 0; }
names::Place elementOf(const names::Place &place, uint64_t index);
names::Place fieldOf(const names::Place &place, const names::Field &field);

/// The smallest part of `place` that holds all of `part`, which must lie in it. Unions are not entered.
names::Place enclosingPart(const names::Place &place, const Span &part);

} // namespace memreel::query
