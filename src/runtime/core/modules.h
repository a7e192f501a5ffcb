// Tells the recorder of a module: its recipes, and where its variables lie.
#pragma once

#include "runtime/core/thread.h"

namespace memreel::runtime {

/// Returns its id. Nothing is locked, so two threads may both define one module.
uint32_t registerModule(Thread &thread, const abi::Module &module);

} // namespace memreel::runtime
