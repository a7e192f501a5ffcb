// The names that its users still have for what has moved to support/numbers.h.
#pragma once

#include "support/numbers.h"

namespace memreel::query {

using support::parseNumber;
using support::parseSize;

} // namespace memreel::query
