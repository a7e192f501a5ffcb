// Checks that no code is added to a naked function.
//
// flags: -fcf-protection=none
// needs: x86_64
#include "../expect.h"
#include <string.h>

volatile uint64_t result;

__attribute__((naked)) uint64_t add(uint64_t a, uint64_t b) { __asm__("leaq (%rdi,%rsi), %rax\n\tret"); }

int main(void) {
  static const unsigned char code[] = {0x48, 0x8d, 0x04, 0x37, 0xc3};
  const void *volatile entry = (const void *)add;
  REQUIRE(memcmp(entry, code, sizeof code) == 0);
  result = add(0x8200, 0x01);
  EXPECT_WRITE(result, 0x8201, 1);
}
