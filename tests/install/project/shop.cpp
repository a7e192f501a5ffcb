extern "C" void restock(volatile long *count);

static volatile long apples;

int main() {
  apples = 0x5701;
  restock(&apples);
}
