// Checks two plugins that are loaded and unloaded in turn, so that different code comes to stand at one address.
#include "../../expect.h"
#include <dlfcn.h>

enum { LOADS = 10, CALLS = 50 };
volatile uint64_t cells[2];

int main(void) {
  void *previous = 0;
  int reuses = 0;
  for (int i = 0; i < 2 * LOADS; i++) {
    void *plugin = dlopen(i % 2 ? "./second.so" : "./first.so", i % 4 < 2 ? RTLD_LAZY : RTLD_NOW);
    REQUIRE(plugin);
    void (*run)(volatile uint64_t *) = (void (*)(volatile uint64_t *))dlsym(plugin, "run");
    reuses += (void *)run == previous;
    previous = (void *)run;
    for (int call = 0; call < CALLS; call++)
      run(cells);
    REQUIRE(dlclose(plugin) == 0);
  }
#ifdef __x86_64__ // qemu hands out fresh addresses
  REQUIRE(reuses > 0);
#endif
  EXPECT_LAST(cells[0], reuses >= 0 ? 0x8202 : 0);
  EXPECT_WRITE(cells[0], 0x8201, LOADS * CALLS);
  EXPECT_WRITE(cells[0], 0x8202, LOADS * CALLS);
}
