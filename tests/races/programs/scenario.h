// A program of scenarios is run as `PROGRAM NAME faulty` or `PROGRAM NAME fixed`. The lines of a faulty scenario's one
// error end in `// KIND: NAME`.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int faulty;
static int turn;
static volatile __thread long sink;

// These fix the schedule and order nothing, since their atomics are relaxed.
static inline void pass_turn(void) { __atomic_fetch_add(&turn, 1, __ATOMIC_RELAXED); }
static inline void await_turn(int wanted) {
  while (__atomic_load_n(&turn, __ATOMIC_RELAXED) < wanted)
    usleep(200);
}

struct Scenario {
  const char *name;
  void (*run)(void);
};
#define SCENARIO(name) {#name, name}

static inline int run_scenario(char **arguments, const struct Scenario *scenarios) {
  faulty = strcmp(arguments[2], "faulty") == 0;
  for (; scenarios->name; ++scenarios) {
    if (strcmp(scenarios->name, arguments[1]) == 0) {
      scenarios->run();
      return 0;
    }
  }
  return 2;
}
