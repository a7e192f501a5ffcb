#include <iostream>
#include <memreel/trace.h>

int main(int argc, char **argv) {
  memreel::Cursor cursor = memreel::Trace(argv[argc - 1]).read();
  uint64_t count = 0;
  while (cursor.next())
    ++count;
  std::cout << count << '\n';
}
