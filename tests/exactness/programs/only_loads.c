// The values that it loads go nowhere, so only their addresses can be wrong.
static volatile long table[1000] = {1, 2, 3, [500] = 4, 5, 6};

int main(void) {
  for (int i = 0; i < 1000; ++i)
    (void)table[i];
  return 0;
}
