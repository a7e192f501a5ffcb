// Finds overflows, uses after free or return, bad frees, uses of uninitialised values, and leaks.
//
// It replays every stream in the trace's order, operation by operation, with a Shadow beside each register and each
// word of memory. An access is judged by the object that its pointer was made from, so the checker needs no red zones
// and no quarantine: it does not matter what lies at the address now.
#pragma once

#include "errors/error.h"
#include "names/names.h"

namespace memreel::errors {

void checkMemory(const names::Names &names, const CheckOptions &options, Collector &collector);

} // namespace memreel::errors
