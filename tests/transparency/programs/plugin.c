// Has an optional feature, whose symbol its host lacks.
void newer_host_api(void);

volatile int calls;

int twice(int value) { return 2 * value; }

int entry(int fancy) {
  calls++;
  if (fancy)
    newer_host_api();
  return 42;
}
