// What `who` prints.
#pragma once

#include "query/memory/authors.h"

namespace memreel::output {

std::string authorsText(const names::Names &names, const query::Location &location, const query::Authors &authors);
std::string authorsJson(const names::Names &names, const query::Location &location, const query::Authors &authors);

} // namespace memreel::output
