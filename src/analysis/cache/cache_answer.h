// What `memreel cache` prints.
#pragma once

#include "analysis/cache/cache.h"
#include "analysis/finding.h"

namespace memreel::analysis {

/// "32 KiB, 8 ways, 64 B lines".
std::string shapeText(const CacheShape &shape);
Json shapeJson(const HierarchyShape &shape);
Finding findingOf(const CacheAdvice &advice, const CacheResult &result);

std::string cacheText(const CacheResult &result, size_t top);
Json cacheJson(const CacheResult &result, size_t top);

} // namespace memreel::analysis
