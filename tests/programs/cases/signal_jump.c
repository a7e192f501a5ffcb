// Checks handlers that leave a fault by siglongjmp: nothing after the fault is invented, and nothing leaks.
//
// also: static plain
#include "../expect.h"
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>

// NOLINTBEGIN(bugprone-signal-handler): the point of the test

#ifndef JUMPS
#define JUMPS 300
#endif

enum { PAGES_OF_ONE_STREAM = 20000 };
volatile uint64_t counter, never, back;
static volatile uint64_t *forbidden;
static sigjmp_buf outside, inside;
static char alternate[1 << 17];

static NOINLINE void fault(void) {
  counter += 1;
  *forbidden = 0x61;
  never = 0x62;
}

static void on_fault(int number) {
  (void)number;
  counter += 1;
  siglongjmp(*(counter % 8 == 6 ? &inside : &outside), 1);
}

// Is the target of one jump, then returns; or is jumped over together with the handler of its fault.
static void on_request(int number) {
  (void)number;
  if (!sigsetjmp(inside, 1))
    fault();
}

static NOINLINE void attempt(long round) {
  if (sigsetjmp(outside, 1))
    return;
  if (round % 4 < 2)
    fault();
  else
    raise(SIGUSR1);
}

static NOINLINE void finish(void) { back = 0x63; }

int main(void) {
  forbidden = mmap(0, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  REQUIRE(sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, 0) == 0);
  signal(SIGUSR1, on_request);
  long pages = 0;
  for (long round = 0; round < JUMPS; round++) {
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault, .sa_flags = round % 3 ? SA_ONSTACK : 0}, 0);
    attempt(round);
    if (round == 20)
      pages = address_space_in_use();
  }
  REQUIRE(address_space_in_use() < pages + PAGES_OF_ONE_STREAM);
  finish();
  EXPECT_RISES(counter, 2 * JUMPS);
  EXPECT_WRITE(*forbidden, 0x61, 0);
  EXPECT_WRITE(never, 0x62, 0);
  EXPECT_STOP(Fault, SIGSEGV, forbidden);
  EXPECT_STACK(back, 0x63, "finish main");
  EXPECT_THREADS(1);
}
// NOLINTEND(bugprone-signal-handler)
