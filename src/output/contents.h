// What `show` prints.
#pragma once

#include "output/places.h"

namespace memreel::output {

/// `top` limits the elements of each array, and the rows of plain bytes.
std::string contentsText(const names::Place &place, const SeenBytes &memory, size_t top);
std::string contentsJson(const Trace &trace, const names::Place &place, const SeenBytes &memory, size_t top,
                         const std::vector<std::string> &gaps);

} // namespace memreel::output
