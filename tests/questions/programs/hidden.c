// Under LTO the table is read through an intrinsic. Only one of the pieces of assembly can touch memory.
#include <stdarg.h>

const char *volatile chosen;

static int first(int count, ...) {
  va_list list;
  va_start(list, count);
  const int value = va_arg(list, int);
  va_end(list);
  return value;
}

int main(int count, char **words) {
  static const char *const kNames[] = {"none", "one", "two", "three"};
  chosen = kNames[count]; // TABLE
  __asm__ volatile(".p2align 4\n\tnop; nop");
  __asm__ volatile("nop\n\t.rept 0\n\t.endr" : : : "memory"); // OPAQUE
  return first(1, words[0][0] == 0);
}
