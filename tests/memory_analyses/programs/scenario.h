// A program lists its scenarios, and runs the one that its first argument names.
#pragma once

#include <string.h>

#define SCENARIO __attribute__((noinline)) static void
#define OFFER(scenario)                                                                                                \
  if (strcmp(name, #scenario) == 0)                                                                                    \
  scenario()

/// Keeps the optimiser from dropping or merging what is done to a block.
static inline void *keep(void *block) {
  __asm__ volatile("" : "+r"(block) : : "memory");
  return block;
}
