// Runs library calls on an arena whose real contents are printed before and after each, for test_models.py.
//
//   CASE(in(A, "abc"), strlen(A));
//
// Each case runs twice, with the rest of the arena filled with two different poisons. So the real function shows which
// bytes it writes, and that it needs none but those which the case has put there.
#pragma once

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

// NOLINTBEGIN(bugprone-*,modernize-*): this is C too, and the calls misbehave on purpose
enum { ARENA_BYTES = 768, UNTOUCHED_ERRNO = 777 };
static char arena[ARENA_BYTES] __attribute__((aligned(64)));
static char roles[ARENA_BYTES + 1];
static volatile int running_case; // the trace has each case's accesses between two writes of this
static FILE *report;
static const void *fresh_block;
static size_t fresh_bytes;

#define A (arena + 0)
#define B (arena + 192)
#define C (arena + 384)
#define D (arena + 576)
#define AS(type, address) ((type *)(address))
#define WIDE(address) AS(wchar_t, address)
#define HELPER static __attribute__((noinline, unused))

HELPER void put(void *at, const void *bytes, size_t size, char role) {
  if (bytes)
    memmove(at, bytes, size);
  memset(roles + ((char *)at - arena), role, size);
}
// What the call must read, and so all that the trace may show it reading.
#define in(at, literal) put(at, literal, sizeof literal, 'r')
#define in_unterminated(at, literal) put(at, literal, sizeof literal - sizeof *literal, 'r')
#define in_value(at, type, ...)                                                                                        \
  __extension__({                                                                                                      \
    type value = __VA_ARGS__;                                                                                          \
    put(at, &value, sizeof value, 'r');                                                                                \
  })
// What is there already, and is not shown as read.
#define old(at, literal) put(at, literal, sizeof literal, 'o')
#define old_value(at, type, ...)                                                                                       \
  __extension__({                                                                                                      \
    type value = __VA_ARGS__;                                                                                          \
    put(at, &value, sizeof value, 'o');                                                                                \
  })
// What the call may change without a recorded write, so that answers must doubt it.
#define doubted(at, size) put(at, NULL, size, 'd')

/// The call has written these bytes outside the arena.
HELPER long fresh(const void *block, size_t bytes) {
  fresh_block = block;
  fresh_bytes = bytes;
  return 0;
}

HELPER long offset(const void *pointer) { return pointer ? (const char *)pointer - arena : -1; }

HELPER void print_bytes(const char *name, const void *bytes, size_t size) {
  fprintf(report, ", \"%s\": \"", name);
  for (size_t i = 0; i < size; i++)
    fprintf(report, "%02x", ((const unsigned char *)bytes)[i]);
  fputc('"', report);
}

HELPER void poison(int round) {
  if (!report) {
    report = fdopen(dup(1), "w");
    dup2(fileno(tmpfile()), 1);
  }
  memset(arena, round ? 0x5b : 0xa4, sizeof arena);
  memset(roles, '.', sizeof arena);
  fresh_bytes = 0;
}

HELPER void begin(int line) {
  fprintf(report, "{\"line\": %d, \"roles\": \"%s\"", line, roles);
  print_bytes("before", arena, sizeof arena);
  errno = UNTOUCHED_ERRNO;
  running_case = line;
}

HELPER void end(long result) {
  running_case = 0;
  fprintf(report, ", \"errno\": %d, \"result\": %ld", errno, result);
  fprintf(report, ", \"arena\": %lu, \"marker\": %lu, \"block\": %lu", (unsigned long)arena,
          (unsigned long)&running_case, (unsigned long)fresh_block);
  print_bytes("after", arena, sizeof arena);
  print_bytes("fresh", fresh_block, fresh_bytes);
  fputs("}\n", report);
  fflush(report);
}

#define CASE(prepare, ...)                                                                                             \
  for (int round = 0; round < 2; round++) {                                                                            \
    poison(round);                                                                                                     \
    prepare;                                                                                                           \
    begin(__LINE__);                                                                                                   \
    end((long)(__VA_ARGS__));                                                                                          \
  }
#define NOTHING (void)0
// NOLINTEND(bugprone-*,modernize-*)
