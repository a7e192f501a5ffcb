// What `memreel layout` prints.
#pragma once

#include "analysis/layout/layout_result.h"
#include "output/table.h"

namespace memreel::output {

/// Sentences that name the struct, and say what its suggested order saves. It must have one.
std::string adviceText(const analysis::StructLayout &layout);

std::string layoutText(const analysis::LayoutResult &result);
Json layoutJson(const analysis::LayoutResult &result);

} // namespace memreel::output
