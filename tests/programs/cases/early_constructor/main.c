// Checks that code called by an uninstrumented object's earliest initialisers and latest finaliser is traced.
//
// also: static
#include "../../expect.h"

volatile uint32_t stage;

void enter_stage(uint32_t value) { stage = value; }

int main(void) {
  REQUIRE(stage == 0x7d02);
  EXPECT_WRITE(stage, 0x7d01, 1);
  EXPECT_WRITE(stage, 0x7d02, 1);
  EXPECT_READ(stage, 0x7d02, 1);
  EXPECT_LAST(stage, 0x7d03);
}
