#include <memreel/memreel.h>

struct {
  long pears;
  long apples;
} volatile stock;

static void sell(long count) { stock.apples -= count; }

int main(void) {
  stock.apples = 50;
  memreel_mark("open");
  sell(8);
  stock.pears = 1;
}
