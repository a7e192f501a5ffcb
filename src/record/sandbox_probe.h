// Learns what the seccomp filters that the recorder runs under, and that the command inherits, do to the runtime's
// calls.
#pragma once

#include <cstdint>

namespace memreel::record {

uint32_t countOwnFilters();

/// Tries each of format::kOptionalCalls in a child process. Returns a bit for each that kills it.
uint32_t findFatalCalls();

} // namespace memreel::record
