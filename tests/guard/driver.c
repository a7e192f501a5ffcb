// Calls each case on six sets of arguments and prints a hash of what it returned and of the memory it touched.
// Pages are mapped on first touch. A set whose address cannot be mapped is left out and noted in `faults`.
#define _GNU_SOURCE
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>

typedef uint64_t Case(uint64_t a, uint64_t b, uint32_t w, void *p, bool c);
extern Case *const cases[]; // Ends with a null.

enum { PAGE = 4096, WORDS = PAGE / 8, MAX_PAGES = 8 };

static const struct {
  uint64_t a, b;
  uint32_t w;
  bool c;
} arguments[] = {
    {0x1234567810002340, 3, 0x10203040, true}, {0x7eadbeef12345670, 1, 0x2468ace0, false},
    {0x5fffffff20000100, 5, 0x01000100, true}, {0x2000000130000200, 2, 0x70000000, true},
    {0x4000000190001000, 1, 0x90001000, true}, {0x33333333c0000010, 7, 0xc0000010, false},
};

static sigjmp_buf unmappable;
static uint64_t *pages[MAX_PAGES];
static volatile int pageCount;

static void mapOnDemand(int signal, siginfo_t *info, void *context) {
  (void)signal;
  (void)context;
  uint64_t start = (uint64_t)info->si_addr & -(uint64_t)PAGE;
  int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
  if (start < 0x10000 || start >> 37 || pageCount == MAX_PAGES ||
      mmap((void *)start, PAGE, PROT_READ | PROT_WRITE, flags, -1, 0) != (void *)start)
    siglongjmp(unmappable, 1);
  uint64_t *page = pages[pageCount++] = (uint64_t *)start;
  for (int i = 0; i < WORDS; i++)
    page[i] = (start + i) * 0x9E3779B97F4A7C15ull;
}

static uint64_t hashPage(const uint64_t *page) {
  uint64_t hash = (uint64_t)page;
  for (int i = 0; i < WORDS; i++)
    hash = hash * 31 + page[i];
  return hash;
}

static void run(Case *f) {
  volatile uint64_t hash = 0;
  volatile int faults = 0;
  for (volatile unsigned set = 0; set < sizeof arguments / sizeof *arguments; set++) {
    static uint32_t cell;
    cell = arguments[set].w;
    if (sigsetjmp(unmappable, 1)) {
      faults |= 1 << set;
    } else {
      uint64_t result = f(arguments[set].a, arguments[set].b, arguments[set].w, &cell, arguments[set].c);
      hash = hash * 1000003 + result + cell;
      for (int i = 0; i < pageCount; i++)
        hash += hashPage(pages[i]);
    }
    while (pageCount)
      munmap(pages[--pageCount], PAGE);
  }
  printf("%016lx faults=%02x\n", hash, faults);
}

int main(void) {
  struct sigaction action = {.sa_sigaction = mapOnDemand, .sa_flags = SA_SIGINFO};
  sigaction(SIGSEGV, &action, NULL);
  for (Case *const *f = cases; *f; f++)
    run(*f);
}
