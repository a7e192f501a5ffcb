// Lets a program describe its own expected trace on stdout, for check_trace.cpp.
// Each line is one unbuffered write(), so it survives a crash or a fork.
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// NOLINTBEGIN(bugprone-signal-handler,modernize-use-nullptr): this is C too, and handlers are under test

#define NOINLINE __attribute__((noinline))

// Ends the program with status 99 if it does not behave as it does untraced.
#define REQUIRE(condition)                                                                                             \
  ((condition) ? (void)0 : (dprintf(2, "%s:%d: %s is false\n", __FILE__, __LINE__, #condition), _exit(99)))

// The trace holds `count` accesses of the whole integer `object` with `value`.
// These macros take the object's address and size, but never access it.
#define EXPECT_READ(object, value, count) expect_integer("read", &(object), sizeof(object), value, count)
#define EXPECT_WRITE(object, value, count) expect_integer("write", &(object), sizeof(object), value, count)

// Replaying the recorded writes leaves `value` in the integer `object`.
#define EXPECT_LAST(object, value) expect_last_integer(&(object), sizeof(object), value)

enum { AT_LEAST_ONCE = -1, EXPECT_MAX_BYTES = 64 };

static inline void expect_print(const char *prefix, const volatile void *address, size_t size, const void *bytes,
                                const char *suffix) {
  char line[2 * EXPECT_MAX_BYTES + 96];
  REQUIRE(size <= EXPECT_MAX_BYTES);
  int length = snprintf(line, sizeof line, "%s 0x%lx %zu 0x", prefix, (unsigned long)address, size);
  while (size--)
    length += snprintf(line + length, 3, "%02x", ((const unsigned char *)bytes)[size]);
  length += snprintf(line + length, sizeof line - length, "%s\n", suffix);
  REQUIRE(write(1, line, length) == length);
}

// `kind` is "read" or "write". `bytes` is read one byte at a time.
static inline void expect_bytes(const char *kind, const volatile void *address, size_t size, const void *bytes,
                                long count) {
  char prefix[16], suffix[24] = " +";
  snprintf(prefix, sizeof prefix, "expect %s", kind);
  if (count != AT_LEAST_ONCE)
    snprintf(suffix, sizeof suffix, " %ld", count);
  expect_print(prefix, address, size, bytes, suffix);
}

static inline void expect_last_bytes(const volatile void *address, size_t size, const void *bytes) {
  for (size_t done = 0; done < size; done += EXPECT_MAX_BYTES) {
    size_t part = size - done < EXPECT_MAX_BYTES ? size - done : (size_t)EXPECT_MAX_BYTES;
    expect_print("last", (const volatile char *)address + done, part, (const char *)bytes + done, "");
  }
}

static inline void expect_integer(const char *kind, const volatile void *address, size_t size, uint64_t value,
                                  long count) {
  REQUIRE(size <= sizeof value);
  expect_bytes(kind, address, size, &value, count);
}

static inline void expect_last_integer(const volatile void *address, size_t size, uint64_t value) {
  REQUIRE(size <= sizeof value);
  expect_last_bytes(address, size, &value);
}

#define EXPECT_LINE(...) REQUIRE(dprintf(1, __VA_ARGS__) > 0)
#define ADDRESS(pointer) ((unsigned long)(pointer))

// In the merged trace, `object` is written with 1, 2, ... `count`, and each read of it sees the last write.
#define EXPECT_RISES(object, count) EXPECT_LINE("rises %#lx %ld\n", ADDRESS(&(object)), (long)(count))

// The library calls on this line wrote the `size` bytes that now stand at `address`, and nothing else.
#define EXPECT_LIBRARY(address, size) expect_library(__LINE__, address, size)

// `kind` is as in memreel::HeapEventKind. The event's caller is on `line`, unless that is zero.
#define EXPECT_HEAP(kind, address, size, line)                                                                         \
  EXPECT_LINE("heap " #kind " %#lx %zu %d\n", ADDRESS(address), (size_t)(size), line)

// Some stream ends as memreel::Ending `ending` says. The address of a Fault is checked unless it is zero.
#define EXPECT_STOP(ending, signal, address) EXPECT_LINE("stop " #ending " %d %#lx\n", signal, ADDRESS(address))

// The write of `value` to `object` has exactly these callers, as a regular expression over "inner outer ...".
// A run of one name counts as "name*N", and a stack that is cut ends in "...".
#define EXPECT_STACK(object, value, frames)                                                                            \
  EXPECT_LINE("stack %#lx %#lx %s\n", ADDRESS(&(object)), (unsigned long)(value), frames)

// After the mark, the next write to `object` is of `value`.
#define EXPECT_MARK(name, object, value)                                                                               \
  EXPECT_LINE("mark %#lx %#lx %s\n", ADDRESS(&(object)), (unsigned long)(value), name)

// A write that did not happen may be in the trace only if it is marked as uncertain.
#define EXPECT_NO_CERTAIN_WRITE(object, value)                                                                         \
  EXPECT_LINE("uncertain %#lx %#lx\n", ADDRESS(&(object)), (unsigned long)(value))

#define EXPECT_THREADS(count) EXPECT_LINE("threads %d\n", count)
#define EXPECT_INCOMPLETE() EXPECT_LINE("incomplete\n")

static inline void expect_library(int line, const volatile void *address, size_t size) {
  char prefix[24];
  snprintf(prefix, sizeof prefix, "library %d", line);
  expect_print(prefix, address, size, (const void *)address, "");
}

// In pages.
static inline long address_space_in_use(void) {
  char text[32] = "";
  FILE *file = fopen("/proc/self/statm", "r");
  REQUIRE(file && fgets(text, sizeof text, file));
  fclose(file);
  return strtol(text, NULL, 10);
}
// NOLINTEND(bugprone-signal-handler,modernize-use-nullptr)
