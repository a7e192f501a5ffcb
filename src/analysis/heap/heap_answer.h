// What `memreel heap` prints.
#pragma once

#include "analysis/finding.h"
#include "analysis/heap/heap.h"

namespace memreel::analysis {

/// Such as "(library) main.c:7 main".
std::string heapRowLabel(const HeapRow &row);
/// Such as "2.0 KiB in 15 blocks".
std::string amountText(const HeapAmount &amount);
/// Leaks, blocks that are never used or never read, and short-lived blocks; for each kind, the worst rows first.
std::vector<Finding> heapAdvice(const HeapResult &result);
/// For the report: the worst row of each kind, if it matters. `runCost` is Overview::cost.
std::vector<Finding> mainHeapAdvice(const HeapResult &result, double runCost);

std::string heapText(const HeapResult &result, size_t top);
Json heapJson(const HeapResult &result, size_t top);

} // namespace memreel::analysis
