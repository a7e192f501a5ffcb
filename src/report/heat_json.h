// The heat map, packed for the page. page/heat_grid.js unpacks it.
#pragma once

#include "analysis/heat_map/heat_map.h"
#include "output/table.h"

namespace memreel::cli {

/// Coarsens the map until it takes at most `budget` bytes.
output::Json heatMapJson(analysis::HeatMap &map, const analysis::Contexts &contexts, size_t budget);

} // namespace memreel::cli
