// What `show` prints.
#pragma once

#include "output/places.h"
#include "query/memory/location_value.h"

namespace memreel::output {

/// `top` limits the elements of each array, and the rows of plain bytes.
std::string showText(const query::LocationValue &contents, size_t top);
std::string showJson(const Trace &trace, const query::LocationValue &contents, size_t top);

} // namespace memreel::output
