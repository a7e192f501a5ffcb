// What `who` prints.
#pragma once

#include "query/memory/last_writers.h"

namespace memreel::output {

std::string whoText(const names::Names &names, const query::Location &location, const query::LastWriters &writers);
std::string whoJson(const names::Names &names, const query::Location &location, const query::LastWriters &writers);

} // namespace memreel::output
