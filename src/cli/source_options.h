// The option of the commands that show source lines.
#pragma once

#include "cli/arguments.h"
#include "names/source_search.h"

namespace memreel::cli {

/// --source-map.
void addSourceOptions(Arguments &arguments, names::SourceSearch &search);
/// Adds the trace's folder to the search, and a warning for each file that cannot be shown.
names::SourceSearch sourcesNear(const std::string &tracePath, names::SourceSearch search);

} // namespace memreel::cli
