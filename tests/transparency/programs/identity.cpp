// Things that would change if a function's two bodies could be told apart. Exits with 0 if none does.
#include <cstdarg>
#include <cstdio>

extern "C" int linkedToAlias(int) __attribute__((alias("counted")));

extern "C" __attribute__((noinline)) int counted(int step) {
  static int total;
  return total += step;
}

inline __attribute__((noinline)) int sharedCounter() {
  static int calls;
  return ++calls;
}

static __attribute__((noinline)) void *ownAddress() { return reinterpret_cast<void *>(&ownAddress); }

struct Large {
  long words[9];
};

__attribute__((noinline)) double mixed(Large large, int count, ...) { // NOLINT(performance-unnecessary-value-param)
  va_list rest;
  va_start(rest, count);
  auto total = static_cast<double>(large.words[8]);
  while (count-- > 0)
    total += va_arg(rest, double);
  va_end(rest);
  return total;
}

/// Hands out its labels, as a direct-threaded interpreter does, and later jumps to them.
static __attribute__((noinline)) int threaded(void *const *code, void *const **labels) {
  static void *const kLabels[] = {&&add, &&twice, &&halt};
  int value = 0;
  if (labels) {
    *labels = kLabels;
    return 0;
  }
  goto **code++;
add:
  value += 3;
  goto **code++;
twice:
  value *= 2;
  goto **code++;
halt:
  return value;
}

/// A second copy of this would define its label again.
__attribute__((noinline)) int labelled(int value) {
  asm volatile("memreel_test_label:");
  return counted(value);
}

int (*volatile pointer)(int) = counted;
void *(*volatile toOwnAddress)() = ownAddress;

int main() {
  void *const *labels = nullptr;
  threaded(nullptr, &labels);
  void *const code[] = {labels[0], labels[1], labels[0], labels[2]};
  const bool holds[] = {
      pointer == counted && pointer == linkedToAlias,
      ownAddress() == reinterpret_cast<void *>(toOwnAddress) && toOwnAddress() == ownAddress(),
      counted(1) == 1 && pointer(2) == 3 && linkedToAlias(3) == 6 && labelled(4) == 10,
      sharedCounter() == 1 && sharedCounter() + 1 == 3,
      mixed({{0, 0, 0, 0, 0, 0, 0, 0, 4}}, 2, 0.5, 0.25) == 4.75,
      threaded(code, nullptr) == 9,
  };
  for (const bool &each : holds)
    if (!each)
      return static_cast<int>(1 + (&each - holds));
  std::puts("same");
}
