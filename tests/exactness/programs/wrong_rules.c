// Its path does not depend on its data, so a wrong rule shows at a checkpoint or nowhere.
#include <stdint.h>
#include <sys/random.h>

enum { kCount = 500 };

static volatile uint64_t inputs[kCount + 1];
static volatile uint64_t products[kCount];
static volatile double quotients[kCount];

int main(void) {
  const long filled = getrandom((void *)inputs, sizeof inputs, 0);
  for (int i = 0; i < kCount; ++i) {
    products[i] = inputs[i] * inputs[i + 1];
    quotients[i] = (double)(int32_t)inputs[i] / 7;
  }
  return filled < 0;
}
