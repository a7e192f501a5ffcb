// Checks that reads show what inline assembly left in memory; the assembly's own accesses may be left out.
//
// needs: x86_64
#include "../expect.h"

volatile uint32_t output, updated, clobbered, branch;

int main(void) {
  output = 0x8e01;
  __asm__ volatile("movl $0x8e02, %0" : "=m"(output));
  REQUIRE(output == 0x8e02);

  updated = 0x8e11;
  __asm__ volatile("incl %0" : "+m"(updated) : : "cc");
  REQUIRE(updated == 0x8e12);

  clobbered = 0x8e21;
  __asm__ volatile("movl $0x8e22, (%0)" : : "r"(&clobbered) : "memory");
  REQUIRE(clobbered == 0x8e22);

  __asm__ goto("movl $0x8e31, %0\n\tjmp %l[taken]" : "=m"(branch) : : : taken);
  branch = 0x8eff;
taken:
  REQUIRE(branch == 0x8e31);

  EXPECT_WRITE(output, 0x8e01, 1);
  EXPECT_READ(output, 0x8e01, 0);
  EXPECT_READ(output, 0x8e02, 1);
  EXPECT_READ(updated, 0x8e12, 1);
  EXPECT_READ(clobbered, 0x8e22, 1);
  EXPECT_READ(branch, 0x8e31, 1);
  EXPECT_WRITE(branch, 0x8eff, 0);
}
