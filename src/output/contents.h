// What `show` prints.
#pragma once

#include "output/places.h"
#include "query/memory/contents.h"

namespace memreel::output {

/// `top` limits the elements of each array, and the rows of plain bytes.
std::string contentsText(const query::Contents &contents, size_t top);
std::string contentsJson(const Trace &trace, const query::Contents &contents, size_t top);

} // namespace memreel::output
