// What `memreel heap` prints.
#pragma once

#include "analysis/heap/heap.h"
#include "output/finding.h"

namespace memreel::output {

std::vector<Finding> heapFindings(const analysis::HeapResult &result);
std::string heapText(const analysis::HeapResult &result, size_t top);
Json heapJson(const analysis::HeapResult &result, size_t top);

} // namespace memreel::output
