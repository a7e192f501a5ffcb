// Memory, strings, numbers and the allocator.
#define _GNU_SOURCE
#include "arena.h"
#include <inttypes.h>
#include <malloc.h>
#include <math.h>
#include <sys/mman.h>

// NOLINTBEGIN(bugprone-*): the point of the test
size_t strlcpy(char *to, const char *from, size_t room) __attribute__((weak));
size_t strlcat(char *to, const char *from, size_t room) __attribute__((weak));

static void copy_memory(void) {
  CASE(in(B, "hello"), offset(memcpy(A, B, 6)));
  CASE(in(B, "hello"), offset(memmove(B + 3, B, 6)));
  CASE(in(B, "hello"), offset(mempcpy(A, B, 6)));
  CASE(in(B, L"abc"), offset(wmemcpy(WIDE(A), WIDE(B), 4)));
  CASE(in(B, L"abc"), offset(wmemmove(WIDE(A), WIDE(B), 4)));
  CASE(in(B, L"abc"), offset(wmempcpy(WIDE(A), WIDE(B), 4)));
  CASE(in(B, "hello"), (bcopy(B, A, 6), 0));
  CASE(in_unterminated(B, "ab "), offset(memccpy(A, B, ' ', 20)));
  CASE(in_unterminated(B, "abc"), offset(memccpy(A, B, ' ', 3)));
  CASE(NOTHING, offset(memset(A, 'x', 70)));
  CASE(NOTHING, offset(wmemset(WIDE(A), L'x', 5)));
  CASE(NOTHING, (bzero(A, 9), explicit_bzero(B, 3), 0));
}

static void copy_strings(void) {
  CASE(in(B, "a longer string"), offset(strcpy(A, B)));
  CASE(NOTHING, offset(stpcpy(A, "literal")));
  CASE(in(B, L"abc"), offset(wcscpy(WIDE(A), WIDE(B))));
  CASE(in(B, L"abc"), offset(wcpcpy(WIDE(A), WIDE(B))));
  CASE(in(B, "abc"), offset(strncpy(A, B, 20)));
  CASE(in_unterminated(B, "abc"), offset(stpncpy(A, B, 3)));
  CASE(in(B, L"abc"), offset(wcsncpy(WIDE(A), WIDE(B), 7)));
  CASE(in_unterminated(B, L"abc"), offset(wcsncpy(WIDE(A), WIDE(B), 3)));
  CASE((old(A, "one"), in_unterminated(A, "one"), in(B, "two")), offset(strcat(A, B)));
  CASE((old(A, L"one"), in_unterminated(A, L"one"), in(B, L"two")), offset(wcscat(WIDE(A), WIDE(B))));
  CASE((old(A, "one"), in_unterminated(A, "one"), in_unterminated(B, "tw")), offset(strncat(A, B, 2)));
  CASE((old(A, ""), old(B, L"t"), in_unterminated(B, L"t"), old(A, L"")), offset(wcsncat(WIDE(A), WIDE(B), 5)));
  CASE(in(B, "hello"), fresh(strdup(B), 6));
  CASE(in(B, L"hi"), fresh(wcsdup(WIDE(B)), 12));
  CASE(in_unterminated(B, "hel"), fresh(strndup(B, 3), 4));
  if (!strlcpy)
    return;
  CASE(in(B, "hello"), strlcpy(A, B, 20));
  CASE(in(B, "hello"), strlcpy(A, B, 3));
  CASE(in(B, "hello"), strlcpy(A, B, 0));
  CASE((old(A, "one"), in_unterminated(A, "one"), in(B, "two")), strlcat(A, B, 6));
  CASE((in_unterminated(A, "one"), in(B, "two")), strlcat(A, B, 3));
}

static void compare(void) {
  CASE((in(A, "more than a word"), in(B, "more than a word")), memcmp(A, B, 17));
  CASE((in_unterminated(A, "0123456789x"), in_unterminated(B, "0123456789y")), memcmp(A, B, 40) < 0);
  CASE((in_unterminated(A, "a\0x"), in_unterminated(B, "a\0y")), bcmp(A, B, 9) != 0);
  CASE((in_unterminated(A, L"ax"), in_unterminated(B, L"ay")), wmemcmp(WIDE(A), WIDE(B), 9) < 0);
  CASE((in(A, "more than a word"), in(B, "more than a word")), strcmp(A, B));
  CASE(in_unterminated(A, "ax"), strcmp(A, "ay") < 0);
  CASE((in(A, "v1"), in(B, "v1")), strverscmp(A, B) + strcoll(A, B));
  CASE((in(A, L"a"), in_unterminated(B, L"ab")), wcscmp(WIDE(A), WIDE(B)) < 0);
  CASE((in_unterminated(A, "abc"), in_unterminated(B, "abc")), strncmp(A, B, 3));
  CASE(NOTHING, strncmp(A, B, 0));
  CASE((in(A, L"ab"), in(B, L"ab")), wcsncmp(WIDE(A), WIDE(B), 9));
  CASE((in(A, "Hello"), in(B, "hELLO")), strcasecmp(A, B));
  CASE((in_unterminated(A, "Hex"), in_unterminated(B, "hEy")), strncasecmp(A, B, 9) < 0);
}

static void search(void) {
  CASE(in(A, "more than a word"), strlen(A));
  CASE(in(A, L"abc"), wcslen(WIDE(A)));
  CASE(in_unterminated(A, "abc"), strnlen(A, 3));
  CASE(in(A, L"abc"), wcsnlen(WIDE(A), 9));
  CASE(in_unterminated(A, "abc"), offset(memchr(A, 'c', 99)));
  CASE(in_unterminated(A, L"abc"), offset(wmemchr(WIDE(A), 'z', 3)));
  CASE(in_unterminated(A + 5, "cde"), offset(memrchr(A, 'c', 8)));
  CASE(in_unterminated(A, "abc"), offset(rawmemchr(A, 'c')));
  CASE(in(A, "abc"), offset(strchrnul(A, 'z')));
  CASE((in_unterminated(A, "xxab"), in_unterminated(B, "ab")), offset(memmem(A, 30, B, 2)));
  CASE(NOTHING, offset(memmem(A, 1, B, 2)));
  CASE(in_unterminated(A, "abc"), offset(strchr(A, 'c')));
  CASE(in(A, "abc"), offset(index(A, 'z')));
  CASE(in(A, L"abc"), offset(wcschr(WIDE(A), 'z')));
  CASE(in(A, "abca"), offset(strrchr(A, 'b')) + offset(rindex(A, 'z')));
  CASE(in(A, L"abca"), offset(wcsrchr(WIDE(A), 'b')));
  CASE((in_unterminated(A, "xxab"), in(B, "ab")), offset(strstr(A, B)));
  CASE(in(A, "xxab"), offset(strcasestr(A, "ABC")));
  CASE((in(A, L"xxab"), in(B, L"z")), offset(wcsstr(WIDE(A), WIDE(B))));
  CASE((in_unterminated(A, "ab,"), in(B, ",;")), offset(strpbrk(A, B)));
  CASE((in_unterminated(A, "aabx"), in(B, "ab")), strspn(A, B));
  CASE(in(B, ""), strspn(A, B));
  CASE(in(A, "abc"), strcspn(A, ","));
}

static void tokenize(void) {
  CASE((old(A, "a b"), in_unterminated(A, "a"), in(B, " ")), offset(strtok(A, B)));
  CASE((old(A, "a bc"), strtok(A, " "), in(A + 2, "bc")), offset(strtok(NULL, " ")));
  CASE((old(A, "a b"), in_unterminated(A, "a")), offset(strtok_r(A, " ", AS(char *, C))));
  CASE((in(A, "last"), old_value(C, char *, A)), offset(strtok_r(NULL, " ", AS(char *, C))));
  CASE((old(A, "a b"), in_unterminated(A, "a"), old_value(C, char *, A)), offset(strsep(AS(char *, C), " ")));
  CASE((in(A, "last"), old_value(C, char *, A)), offset(strsep(AS(char *, C), " ")));
}

static int by_first_byte(const void *left, const void *right) { return *(const char *)left - *(const char *)right; }
static int by_first_byte_with(const void *left, const void *right, void *unused) {
  return by_first_byte(left, right) + (unused != NULL);
}

static void numbers(void) {
  CASE(in_unterminated(A, " -123,"), strtol(A, AS(char *, C), 10));
  CASE(in_unterminated(A, "0x1fg"), strtoll(A, NULL, 0) + strtoul(A, NULL, 16));
  CASE(in_unterminated(A, "078"), strtoull(A, NULL, 0));
  CASE(in(A, "99999999999999999999999"), strtoimax(A, NULL, 10) == (intmax_t)strtoumax(A, NULL, 10));
  CASE(NOTHING, strtol(A, NULL, 1));
  CASE(in_unterminated(A, "-1.5e+3;"), strtod(A, AS(char *, C)));
  CASE(in_unterminated(A, "0x1.8p1 "), strtof(A, NULL) + strtold(A, NULL) + atof(A));
  CASE(in_unterminated(A, "42x"), atoi(A) + atol(A) + atoll(A));
  CASE(NOTHING, frexp(10, AS(int, A)) + modf(2.5, AS(double, B)));
  CASE(old_value(A, unsigned, 1), rand_r(AS(unsigned, A)));
  CASE(in_unterminated(A, "cab"), (qsort(A, 3, 1, by_first_byte), 0)); // the comparison reads them
  CASE(NOTHING, (qsort(A, 1, 8, by_first_byte), qsort_r(A, 1, 8, by_first_byte_with, NULL), 0));
}

static char *filled(char *block, size_t size) { return memset(block, 'f', size); }

static void allocate(void) {
  char *block;
  void *volatile neighbour;
  CASE(NOTHING, fresh(calloc(5, 8), 40));
  CASE(NOTHING, calloc(5, SIZE_MAX / 8) == NULL);
  CASE((block = filled(malloc(40), 40), neighbour = malloc(40)), fresh(realloc(block, 1 << 20), 40));
  CASE((block = filled(malloc(40), 40), neighbour = malloc(40)), fresh(reallocarray(block, 1 << 10, 1 << 10), 40));
  CASE(block = malloc(400), realloc(block, 100) == block);
  CASE(NOTHING, posix_memalign(AS(void *, A), 64, 10) + posix_memalign(AS(void *, B), 3, 10));
  CASE(block = malloc(17), malloc_usable_size(block) >= 17);
  char *pages;
  CASE(filled(pages = mmap(NULL, 3 << 12, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1 << 12),
       fresh(mremap(pages, 1 << 12, 1 << 20, MREMAP_MAYMOVE), 1 << 12));
  CASE(pages = mmap(NULL, 3 << 12, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
       mremap(pages, 1 << 12, 1 << 20, MREMAP_MAYMOVE) != pages);
  (void)neighbour;
}

static void wide_atomics(void) {
  struct Triple {
    char bytes[24];
  } *shared = AS(struct Triple, A), *one = AS(struct Triple, B), *other = AS(struct Triple, C);
#define FIRST "the first of two values"
#define SECOND "A SECOND,UNLIKE-IT,TOO!!"
  CASE(in(A, FIRST), (__atomic_load(shared, one, __ATOMIC_ACQUIRE), 0));
  CASE(in(B, FIRST), (__atomic_store(shared, one, __ATOMIC_RELEASE), 0));
  CASE((in(A, FIRST), in_unterminated(B, SECOND)), (__atomic_exchange(shared, one, other, __ATOMIC_SEQ_CST), 0));
  CASE((old(A, FIRST), in(B, FIRST), in_unterminated(C, SECOND)),
       __atomic_compare_exchange(shared, one, other, 0, 5, 5));
  CASE((in_unterminated(A, SECOND), old(B, FIRST)), __atomic_compare_exchange(shared, one, other, 0, 5, 5));
}

struct Small {
  long words[3];
};
struct Large {
  long words[12];
};
/// It uses every word, since on AArch64 the optimiser may drop the copy.
__attribute__((noinline)) long sum_of(struct Small small, struct Large large) {
  long sum = 0;
  for (int i = 0; i < 12; i++)
    sum += small.words[i % 3] + large.words[i];
  return sum;
}

static void pass_by_value(void) {
  CASE((in_value(A, struct Small, {{1}}), in_value(B, struct Large, {{2}})),
       sum_of(*AS(struct Small, A), *AS(struct Large, B)));
}
// NOLINTEND(bugprone-*)

int main(void) {
  copy_memory();
  copy_strings();
  compare();
  search();
  tokenize();
  numbers();
  allocate();
  wide_atomics();
  pass_by_value();
}
