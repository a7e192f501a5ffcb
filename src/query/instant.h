// The names that its users still have for what has moved to scan/instant.h.
#pragma once

#include "scan/instant.h"

namespace memreel::query {

using scan::Instant;
using scan::kEnd;
using scan::kNoStamp;
using scan::kStart;
using scan::Span;

} // namespace memreel::query
