// Streams, and the printf and scanf families.
#define _GNU_SOURCE
#include "arena.h"
#include <stdarg.h>

// NOLINTBEGIN(bugprone-*): the point of the test
#define WITH_LIST(name, parameters, call)                                                                              \
  static __attribute__((noinline)) int name parameters {                                                               \
    va_list list;                                                                                                      \
    va_start(list, format);                                                                                            \
    int result = call;                                                                                                 \
    va_end(list);                                                                                                      \
    return result;                                                                                                     \
  }
WITH_LIST(list_printf, (const char *format, ...), vprintf(format, list))
WITH_LIST(list_fprintf, (const char *format, ...), vfprintf(stdout, format, list))
WITH_LIST(list_dprintf, (const char *format, ...), vdprintf(1, format, list))
WITH_LIST(list_sprintf, (const char *format, ...), vsprintf(D, format, list))
WITH_LIST(list_snprintf, (size_t room, const char *format, ...), vsnprintf(D, room, format, list))
WITH_LIST(list_swprintf, (const wchar_t *format, ...), vswprintf(WIDE(D), 20, format, list))
WITH_LIST(list_asprintf, (const char *format, ...), vasprintf(AS(char *, D), format, list))
WITH_LIST(list_scanf, (const char *format, ...), vscanf(format, list))
WITH_LIST(list_fscanf, (const char *format, ...), vfscanf(stdin, format, list))
WITH_LIST(list_sscanf, (const char *text, const char *format, ...), vsscanf(text, format, list))

static void feed(const char *text, size_t size) {
  FILE *file = tmpfile();
  fwrite(text, 1, size, file);
  rewind(file);
  stdin = file;
}
#define input(literal) feed(literal, sizeof literal - 1)

/// Inline assembly keeps the load of the pointer out of the trace.
static long fresh_at(void *pointer, size_t bytes) {
  void *block;
#ifdef __x86_64__
  __asm__ volatile("mov (%1), %0" : "=r"(block) : "r"(pointer));
#else
  __asm__ volatile("ldr %0, [%1]" : "=r"(block) : "r"(pointer));
#endif
  return fresh(block, bytes);
}

static void *volatile nowhere = (void *)16;
static char *volatile null_text;

static void print(void) {
  CASE((in(A, "one"), in_unterminated(B, "tw")), printf("%s %d %.2s %p", A, 1, B, (void *)NULL));
  CASE((in(A, "%5$s %1$s %3$.*2$s%4$g"), in(B, "b"), in_unterminated(C, "cc"), in(D, "d")), printf(A, B, 2, C, 1.0, D));
  CASE(in_unterminated(A, "abc"), fprintf(stdout, "%-*.*s|%s|%.0s", 9, 3, A, null_text, (char *)nowhere));
  CASE(in(A, L"wide"), dprintf(1, "%ls%hhn%n", WIDE(A), AS(signed char, B), AS(int, C)));
  CASE(in(A, "abc"), sprintf(D, "%s=%d", A, 42));
  CASE(in(A, "longer than the room"), snprintf(D, 5, "%s!", A));
  CASE(in(A, "abc"), snprintf(NULL, 0, "%s!", A));
  CASE((in(A, L"%ls%s"), in(B, L"a"), in(C, "b")), swprintf(WIDE(D), 20, WIDE(A), WIDE(B), C));
  CASE(old(A, L"%d"), swprintf(WIDE(D), 4, WIDE(A), 123456));
  CASE(in(A, "abc"), asprintf(AS(char *, D), "%s", A) + fresh_at(D, 4));
  FILE *wide, *narrow = stdout;
  CASE((wide = tmpfile(), in(A, L"%s"), in(B, "b")), fwprintf(wide, WIDE(A), B));
  CASE((stdout = tmpfile(), in(A, L"%s"), in(B, "b")), wprintf(WIDE(A), B));
  stdout = narrow;
  CASE(NOTHING, fprintf(wide, "%s", (char *)nowhere));

  CASE((in(A, "one"), in(B, "two")), list_printf("%g %s %Lg %d %s", 1.0, A, 2.0L, 3, B));
  CASE((in(A, "one"), in_unterminated(B, "tw")),
       list_fprintf("%d%d%d%d%d%d%d %g%g%g%g%g%g%g%g%g %s %Lg %.*s", 1, 2, 3, 4, 5, 6, 7, 1., 2., 3., 4., 5., 6., 7.,
                    8., 9., A, 1.L, 2, B));
  CASE((in(A, "%2$s %1$g"), in(B, "b")), list_dprintf(A, 1.0, B));
  CASE(in(A, "abc"), list_sprintf("%s%ln", A, AS(long, B)));
  CASE(in(A, "longer than the room"), list_snprintf(4, "%%s%s", A));
  CASE((in(A, L"%S"), in(B, L"b")), list_swprintf(WIDE(A), WIDE(B)));
  CASE(in(A, "abc"), list_asprintf("%s", A) + fresh_at(D, 4));
}

static void scan(void) {
  CASE(in(A, "1 2 3 4"), sscanf(A, "%hhd %hd %d %lu", B, AS(short, B + 8), AS(int, B + 16), AS(unsigned long, B + 24)));
  CASE(NOTHING, sscanf("1.5 2.5 3.5", "%f %lf %Lf", AS(float, B), AS(double, B + 8), AS(long double, B + 16)));
  CASE(NOTHING, sscanf("word other]x", "%s %*c%3[^]]%2c", A, B, C));
  CASE(NOTHING, sscanf("7 x", "%d %d %s", AS(int, A), AS(int, B), C));
  CASE(NOTHING, sscanf("", "%d", AS(int, A)));
  CASE(in(C, "%2$d%1$n"), sscanf("12", C, AS(int, A), AS(int, B)));
  CASE(doubted(B, 4), sscanf("12 yes", "%d yes%n", AS(int, A), AS(int, B)));
  CASE(doubted(B, 4), sscanf("12 no", "%d yes%n", AS(int, A), AS(int, B)));
  CASE(NOTHING, sscanf("0x10 ab cd", "%p %ls %ms", AS(void *, A), WIDE(B), AS(char *, C)));
  CASE((in(A, L"ab 1"), in(B, L"%s %d")), swscanf(WIDE(A), WIDE(B), C, AS(int, D)));
  CASE(input("5 five"), scanf("%d %s", AS(int, A), B));
  CASE(input("5%"), fscanf(stdin, "%d%%%s", AS(int, A), B));
  CASE(input("5 five"), list_scanf("%d %s", AS(int, A), B));
  CASE(input("1 2 3 4 5 6 7 8"), list_fscanf("%hhd%hhd%hhd%hhd%hhd%hhd%hhd%hhd%d", A, A + 2, A + 4, A + 6, A + 8,
                                             A + 10, A + 12, A + 14, AS(int, B)));
  CASE(in(A, "toolong"), list_sscanf(A, "%3s", B));
}

static void streams(void) {
  CASE(in(A, "line"), puts(A) >= 0);
  CASE(in(A, "line"), fputs(A, stdout) >= 0);
  CASE(NOTHING, putchar('a') + fputc('b', stdout) + putc('c', stdout));
  CASE(in(A, "12345"), fwrite(A, 2, 3, stdout));
  FILE *null = fopen("/dev/null", "w");
  setvbuf(null, NULL, _IONBF, 0);
  CASE(NOTHING, fwrite(nowhere, 1, 9, null));
  CASE((stderr = null, in(A, "oh")), (perror(A), 0));
  CASE(input("abcdefg"), fread(A, 3, 5, stdin));
  CASE(input("abc"), fread(A, 8, 1, stdin));
  CASE(input("abcdefg"), fread(A, 1, 5, stdin) + fread(B, 0, 5, stdin));
  CASE(input("one\ntwo"), offset(fgets(A, 20, stdin)));
  CASE(input("too long\n"), offset(fgets(A, 4, stdin)));
  CASE(input("a\0b\nc"), offset(fgets(A, 20, stdin)));
  CASE(input("last"), offset(fgets(A, 20, stdin)) + offset(fgets(B, 20, stdin)));
  CASE((input("one\ntwo"), old_value(D, char *, NULL), old_value(C, size_t, 0)),
       getline(AS(char *, D), AS(size_t, C), stdin) + fresh_at(D, 5));
  CASE((input("a,b"), old_value(D, char *, A), old_value(C, size_t, 50)),
       getdelim(AS(char *, D), AS(size_t, C), ',', stdin) + __getdelim(NULL, NULL, ',', stdin));
  CASE((in(A, "/dev/null"), in(B, "r")), fopen(A, B) != NULL);
}
// NOLINTEND(bugprone-*)

int main(void) {
  print();
  scan();
  streams();
}
