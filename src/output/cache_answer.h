// What `memreel cache` prints.
#pragma once

#include "analysis/cache/cache.h"
#include "output/table.h"

namespace memreel::output {

/// "32 KiB, 8 ways, 64 B lines".
std::string shapeText(const analysis::CacheShape &shape);
Json shapeJson(const analysis::HierarchyShape &shape);
/// Sentences that say what was seen and what to try. They do not name the line.
std::string adviceText(const analysis::CacheAdvice &advice, const analysis::CacheResult &result);

std::string cacheText(const analysis::CacheResult &result, size_t top);
Json cacheJson(const analysis::CacheResult &result, size_t top);

} // namespace memreel::output
