// Checks that a program starts when an ifunc resolver calls a traced function of another file during relocation.
//
// also: static
#include "../../expect.h"

extern volatile uint32_t features[4];
volatile uint32_t result;

int has_feature(uint32_t count);

static void chosen(void) { result = 0x8301; }
static void rejected(void) { result = 0x83ff; }
static void (*resolve(void))(void) { return has_feature(3) ? chosen : rejected; }

void dispatch(void) __attribute__((ifunc("resolve")));

int main(void) {
  dispatch();
  REQUIRE(features[2] == 3 && has_feature(4));
  EXPECT_WRITE(result, 0x8301, 1);
  EXPECT_WRITE(features[3], 4, 1);
}
