// Checks that a program starts normally when an ifunc resolver and its callee access memory during relocation.
//
// flags: -Wl,-z,now
// also: static
#include "../expect.h"

static volatile uint32_t probed, result;

static void chosen(void) { result = 0x7e02; }
static void rejected(void) { result = 0x7eff; }

static NOINLINE int probe(void) {
  probed = 0x7e01; // May be left out of the trace, but must happen.
  return probed == 0x7e01;
}

__attribute__((used)) static void (*resolve(void))(void) { return probe() ? chosen : rejected; }

void dispatch(void) __attribute__((ifunc("resolve")));

int main(void) {
  dispatch();
  REQUIRE(probed == 0x7e01);
  EXPECT_READ(probed, 0x7e01, AT_LEAST_ONCE);
  EXPECT_WRITE(result, 0x7e02, 1);
  EXPECT_WRITE(result, 0x7eff, 0);
}
