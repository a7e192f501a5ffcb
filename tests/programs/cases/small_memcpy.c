// Checks that copies and fills small enough for the code generator to expand appear once each, as ranges.
#include "../expect.h"
#include <string.h>

typedef struct {
  char text[40];
} Label;
#define TEXT "a label long enough to fill forty bytes"

Label source = {TEXT}, assigned;
char copied[16], inlined[24], filled[20];

NOINLINE void assign(Label *to, const Label *from) { *to = *from; }
NOINLINE void copy(char *to, const char *from) { memcpy(to, from, 16); }
NOINLINE void copy_inline(char *to, const char *from) { __builtin_memcpy_inline(to, from, 24); }
NOINLINE void fill(char *to) { memset(to, 'z', 20); }

int main(void) {
  assign(&assigned, &source);
  copy(copied, source.text);
  copy_inline(inlined, source.text);
  fill(filled);

  expect_bytes("read", &source, 40, TEXT, 1);
  expect_bytes("write", &assigned, 40, TEXT, 1);
  expect_bytes("read", &source, 16, TEXT, 1);
  expect_bytes("write", copied, 16, TEXT, 1);
  expect_bytes("read", &source, 24, TEXT, 1);
  expect_bytes("write", inlined, 24, TEXT, 1);
  expect_bytes("write", filled, 20, "zzzzzzzzzzzzzzzzzzzz", 1);
}
