// A program lists its scenarios, and runs the one that its first argument names.
#pragma once

#include <string.h>

#define SCENARIO __attribute__((noinline)) static void
#define OFFER(scenario)                                                                                                \
  if (isNamed(name, #scenario))                                                                                        \
  scenario()

/// Keeps the optimiser from dropping or merging what is done to a block.
static inline void *keep(void *block) {
  __asm__ volatile("" : "+r"(block) : : "memory");
  return block;
}

/// The call goes through a pointer, so that the reads of strcmp are not among the accesses that tests count.
static inline int isNamed(const char *name, const char *scenario) {
  int (*compare)(const char *, const char *) = strcmp;
  __asm__("" : "+r"(compare));
  return compare(name, scenario) == 0;
}
