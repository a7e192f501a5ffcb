// Checks a result of untraced code that nothing uses before an exception lands.
#include "../expect.h"

#include <unistd.h>

volatile uint32_t cells[2];

int main() {
  const int process = getpid();
  try {
    throw 0x8550;
  } catch (int code) {
    cells[process > 0] = code;
  }
  EXPECT_WRITE(cells[1], 0x8550, 1);
}
