// Finds overflows, uses after free or return, bad frees, uses of uninitialised values, and leaks.
//
// It replays every stream in the trace's order, operation by operation, with a Shadow beside each register and each
// word of memory. An access is judged by the object that its pointer was made from, so the checker needs no red zones
// and no quarantine: it does not matter what lies at the address now.
#pragma once

#include "checker/reporter.h"

namespace memreel::checker {

struct CheckOptions {
  bool findsLeaks = false;
  /// It may stop once it has come this far.
  scan::Instant before = scan::kEnd;
  std::set<uint32_t> processes{};          // empty for all
  std::function<void(uint64_t)> advance{}; // see ScanOptions::advance
};

void checkMemory(const names::Names &names, const CheckOptions &options, Reporter &reporter);

} // namespace memreel::checker
