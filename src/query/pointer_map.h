// The names that its users still have for what has moved to support/pointer_map.h.
#pragma once

#include "support/pointer_map.h"

namespace memreel::query {

using support::PointerHash;
using support::PointerMap;

} // namespace memreel::query
