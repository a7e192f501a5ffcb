#include <stdint.h>

volatile uint64_t counter;

__attribute__((constructor)) static void on_load(void) { counter += 1; }
__attribute__((destructor)) static void on_unload(void) { counter += 1; }

// The program replaces this.
__attribute__((noinline, weak)) void hook(void) { counter = 0; }

void call_back(void (*function)(void)) {
  counter += 1;
  function();
  hook();
  counter += 1;
}
