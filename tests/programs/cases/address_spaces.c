// Checks that accesses through other address spaces still do their work; the trace may leave them out.
//
// needs: x86_64
#include "../expect.h"
#include <asm/prctl.h>
#include <sys/syscall.h>

typedef struct {
  uint64_t words[3];
} Triple;
typedef volatile uint64_t __attribute__((address_space(1))) Numbered;

volatile uint64_t segment[8], cell, seen;

NOINLINE void copy_out(Triple *to, const Triple __seg_gs *from) { *to = *from; }

int main(void) {
  REQUIRE(syscall(SYS_arch_prctl, ARCH_SET_GS, segment) == 0);
  volatile uint64_t __seg_gs *second = (volatile uint64_t __seg_gs *)8;
  *second = 0x8301;
  REQUIRE(segment[1] == 0x8301);
  segment[2] = 0x8302;
  seen = second[1];

  Triple triple;
  copy_out(&triple, (const Triple __seg_gs *)8);
  REQUIRE(triple.words[0] == 0x8301 && triple.words[1] == 0x8302);

  *(Numbered *)(uintptr_t)&cell = 0x8303;
  REQUIRE(cell == 0x8303);

  EXPECT_READ(segment[1], 0x8301, AT_LEAST_ONCE);
  EXPECT_WRITE(segment[2], 0x8302, 1);
  EXPECT_WRITE(seen, 0x8302, 1);
  EXPECT_READ(cell, 0x8303, 1);
}
