// Adds up the value of the open orders. Build with -DFIXED for the fields as `memreel layout` advises.
#include <stdio.h>
#include <stdlib.h>

#ifndef FIXED
struct Order {
  char open;
  long id;
  char customer[64];
  long price;
  char address[96];
  int quantity;
  char note[64];
};
#else
struct Order {
  long price;
  int quantity;
  char open;
  long id;
  char customer[64];
  char address[96];
  char note[64];
};
#endif

enum { kOrders = 200000 };

static long openValue(const struct Order *orders) {
  long value = 0;
  for (int i = 0; i < kOrders; i++)
    if (orders[i].open)
      value += orders[i].price * orders[i].quantity;
  return value;
}

int main(int argc, char **argv) {
  const long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 20;
  struct Order *orders = calloc(kOrders, sizeof *orders);
  if (!orders)
    return 1;
  for (int i = 0; i < kOrders; i++) {
    orders[i].id = i;
    orders[i].open = 1;
    orders[i].price = 100 + i % 900;
    orders[i].quantity = 1 + i % 7;
  }
  long total = 0;
  for (long round = 0; round < rounds; round++) {
    total += openValue(orders);
    orders[round % kOrders].open = 0;
  }
  printf("%ld\n", total);
  free(orders);
  return 0;
}
