// The names that its users still have for what has moved to scan/timeline.h.
#pragma once

#include "query/instant.h"
#include "scan/timeline.h"

namespace memreel::query {

using scan::Range;
using scan::Timeline;
using Stretch = scan::ScopedEpoch;

} // namespace memreel::query
