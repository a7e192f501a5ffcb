// Checks that what each common call of the C library writes is recorded at its line, and no more.
//
// flags: -fno-builtin
#define _GNU_SOURCE
#include "../expect.h"
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <wchar.h>

// NOLINTBEGIN(bugprone-*): the point of the test
static char out[40];
static wchar_t wide[10];
static const char *volatile text = "eleven char";
static const wchar_t *volatile wide_text = L"abc";
static volatile size_t five = 5, twenty = 20;
char *volatile block;

static void copy_memory(void) {
  memcpy(out, text, five), EXPECT_LIBRARY(out, 5);
  memmove(out + 1, out, five), EXPECT_LIBRARY(out + 1, 5);
  block = mempcpy(out, text + 1, five), EXPECT_LIBRARY(out, 5);
  memccpy(out, text, ' ', twenty), EXPECT_LIBRARY(out, 7);
  memccpy(out, text, 'z', five), EXPECT_LIBRARY(out, 5);
  memset(out, 'm', twenty), EXPECT_LIBRARY(out, 20);
  explicit_bzero(out, five), EXPECT_LIBRARY(out, 5);
  bcopy(text, out, five), EXPECT_LIBRARY(out, 5);
  wmemcpy(wide, wide_text, five - 2), EXPECT_LIBRARY(wide, 12);
  wmemset(wide, L'w', five), EXPECT_LIBRARY(wide, 20);
}

static void copy_strings(void) {
  strcpy(out, text), EXPECT_LIBRARY(out, 12);
  strcat(out, text), EXPECT_LIBRARY(out + 11, 12);
  strncat(out, text, five), EXPECT_LIBRARY(out + 22, 6);
  block = stpcpy(out, text + 7), EXPECT_LIBRARY(out, 5);
  strncpy(out, text, five), EXPECT_LIBRARY(out, 5);
  block = stpncpy(out, text, twenty), EXPECT_LIBRARY(out, 20);
  wcscpy(wide, wide_text), EXPECT_LIBRARY(wide, 16);
  wcscat(wide, wide_text), EXPECT_LIBRARY(wide + 3, 16);
  block = strdup(text), EXPECT_LIBRARY(block, 12);
  block = strndup(text, five), EXPECT_LIBRARY(block, 6);
}

static __attribute__((format(printf, 1, 2))) void print_list(const char *format, ...) {
  va_list list;
  va_start(list, format);
  vsnprintf(out, twenty, format, list), EXPECT_LIBRARY(out, 4);
  va_end(list);
}

static void print(void) {
  sprintf(out, "%s=%d", text, 42), EXPECT_LIBRARY(out, 15);
  snprintf(out, five, "%s!", text), EXPECT_LIBRARY(out, 5);
  snprintf(0, five - 5, "%s!", text), EXPECT_LIBRARY(out, 0);
  print_list("%d", 123);
  swprintf(wide, five, L"%d", 12), EXPECT_LIBRARY(wide, 12);
  strftime(out, twenty, "%Y", &(struct tm){.tm_year = 99}), EXPECT_LIBRARY(out, 5);
  static char *made;
  REQUIRE(asprintf(&made, "%d", 7) == 1);
  expect_last_bytes(made, 2, "7");
  EXPECT_LAST(made, ADDRESS(made));
}

static void input(void) {
  int ends[2];
  REQUIRE(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
  for (int i = 0; i < 3; i++)
    REQUIRE(write(ends[1], text, 11) == 11);
  REQUIRE(read(ends[0], out, twenty) == 11), EXPECT_LIBRARY(out, 11);
  REQUIRE(recv(ends[0], out, five, MSG_TRUNC) == 11), EXPECT_LIBRARY(out, 5);
  REQUIRE(recvfrom(ends[0], out, twenty, 0, 0, 0) == 11), EXPECT_LIBRARY(out, 11);
  REQUIRE(read(-1, out, twenty) == -1), EXPECT_LIBRARY(out, 0);

  FILE *file = tmpfile();
  fputs("one\nsecond\nthe rest of it", file);
  REQUIRE(fseek(file, 0, SEEK_SET) == 0);
  size_t room = twenty;
  char *line = malloc(room);
  REQUIRE(pread(fileno(file), out, five, 2) == 5), EXPECT_LIBRARY(out, 5);
  REQUIRE(fgets(out, (int)twenty, file)), EXPECT_LIBRARY(out, 5);
  REQUIRE(getline(&line, &room, file) == 7), EXPECT_LIBRARY(line, 8);
  REQUIRE(fread(out, 7, five, file) == 2), EXPECT_LIBRARY(out, 14);
  REQUIRE(!fgets(out, (int)twenty, file)), EXPECT_LIBRARY(out, 0);
}

static void allocate(void) {
  block = calloc(five, 8), EXPECT_LIBRARY(block, 40);
  strcpy(block, text);
  block = realloc(block, 1 << 20), EXPECT_LIBRARY(block, 40);
  block = realloc(block, (1 << 20) - 8), EXPECT_LIBRARY(block, 0);
  block = calloc(five, SIZE_MAX / 8), EXPECT_LIBRARY(block, 0);
}
// NOLINTEND(bugprone-*)

int main(void) {
  copy_memory();
  copy_strings();
  print();
  input();
  allocate();
}
