// Prints one sum over all that a reader says of each access, so that two builds of the reader can be compared.
#include <memreel/trace.h>

#include <cinttypes>
#include <cstdio>

int main(int, char **argv) {
  uint64_t count = 0, sum = 0;
  const auto add = [&](uint64_t number) { sum = (sum ^ number) * 0x100000001b3 + 1; };
  const memreel::Trace trace(argv[1]);
  memreel::Cursor cursor = trace.read();
  while (const memreel::Access *access = cursor.next()) {
    ++count;
    for (const uint64_t number : {access->position.tick, access->address, uint64_t{access->site->location->line},
                                  uint64_t{access->isWrite()}, uint64_t{access->uncertain}})
      add(number);
    for (const uint8_t byte : access->value)
      add(byte);
  }
  std::printf("%" PRIu64 " %016" PRIx64 "\n", count, sum);
}
