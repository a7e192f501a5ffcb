// The profile format of Valgrind's DHAT, version 2, which its dh_view.html reads.
#pragma once

#include "analysis/heap/heap.h"

namespace memreel::output {

/// `heap` must be by stack. Time is in accesses. Pools are left out, as their blocks lie in others.
std::string dhatProfile(const analysis::HeapResult &heap, const std::string &title, uint32_t pid);

} // namespace memreel::output
