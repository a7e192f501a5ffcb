// Adds up a bill. Orders of ten or more of one thing get a tenth off.
#include <stdio.h>

struct Item {
  const char *name;
  int cents;
  int count;
};

__attribute__((noinline)) static int discount(int cents, int count) {
  if (count > 10)
    return cents / 10;
  return 0;
}

__attribute__((noinline)) static int price(const struct Item *item) {
  int cents = item->cents * item->count;
  return cents - discount(cents, item->count);
}

int main(void) {
  struct Item items[] = {{"tea", 300, 2}, {"bun", 150, 10}, {"jam", 100, 12}};
  int total = 0;
  for (int index = 0; index < 3; ++index)
    total += price(&items[index]);
  printf("total=%d\n", total);
}
