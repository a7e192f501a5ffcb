// The names that its users still have for what has moved to scan/shard.h.
#pragma once

#include "scan/shard.h"

namespace memreel::query {

using scan::Shard;

} // namespace memreel::query
