// PROGRAM CASE faulty|fixed runs one case with or without its fault.
//
// In a case, a comment names the kind of error that its line makes when faulty, and others name the related lines.
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(modernize-use-nullptr): this is C too

#define NOINLINE __attribute__((noinline))

static volatile int faulty;
static volatile long sink;

/// Hides a pointer or a number from the optimiser, which would otherwise remove the fault.
static NOINLINE void *opaque(void *pointer) {
  void *volatile kept = pointer;
  return kept;
}
static NOINLINE long pick(long ifFaulty, long ifFixed) { return faulty ? ifFaulty : ifFixed; }

struct Case {
  const char *name;
  void (*run)(void);
};
static struct Case cases[64];
static int caseCount;

#define CASE(name)                                                                                                     \
  static void name(void);                                                                                              \
  __attribute__((constructor)) static void add_##name(void) {                                                          \
    const struct Case added = {#name, name};                                                                           \
    cases[caseCount++] = added;                                                                                        \
  }                                                                                                                    \
  static NOINLINE void name(void)

int main(int argc, char **argv) {
  faulty = strcmp(argv[argc - 1], "faulty") == 0;
  for (int i = 0; i < caseCount; i++)
    if (strcmp(cases[i].name, argv[1]) == 0)
      return cases[i].run(), 0;
  return 2;
}
// NOLINTEND(modernize-use-nullptr)
