// What `memreel layout` prints.
#pragma once

#include "analysis/layout/layout_result.h"
#include "analysis/wording.h"

namespace memreel::analysis {

/// "Suggested order: a, b, c". The struct must have a suggestion.
std::string orderText(const StructLayout &layout);
/// Sentences that name the struct, and say what its suggested order saves. It must have one.
std::string adviceText(const StructLayout &layout);

std::string layoutText(const LayoutResult &result);
Json layoutJson(const LayoutResult &result);

} // namespace memreel::analysis
