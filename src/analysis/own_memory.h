// Tells a thread's own stack and thread-local variables from other memory. The C library hands them on to a later
// thread, which is no sharing.
#pragma once

#include "analysis/analysis.h"

#include <tsl/robin_map.h>

namespace memreel::analysis {

class OwnMemory {
public:
  bool isOwn(const Context &context, uint32_t thread, uint64_t address);

private:
  struct Stack {
    uint64_t low = UINT64_MAX;
    uint64_t high = 0;
  };

  tsl::robin_map<uint32_t, Stack> stacks_; // as far as each thread's local variables have shown it
};

} // namespace memreel::analysis
