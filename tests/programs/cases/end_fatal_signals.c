// Checks that each way to crash has the usual status, and is noted with what the kernel knows of it.
//
// needs: x86_64
// also: plain
#include "../expect.h"
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

volatile uint64_t before, after;
static volatile int zero;
static char *volatile nowhere = (char *)0x50, *volatile beyond_file;
static void (*volatile no_function)(void) = (void (*)(void))0x58;

static void divide(void) { after = 1 + 7 / zero + 100 / zero; }
static void trap(void) { __builtin_trap(); }
static void break_here(void) { __builtin_debugtrap(); }
static void call_nothing(void) { no_function(); }
static void send_segv(void) { raise(SIGSEGV); }
static void send_sys(void) { raise(SIGSYS); }
static void fault_in_library(void) { after = strlen(nowhere); }
static void read_beyond_file(void) { after = (unsigned char)*beyond_file; }
static void use_wild_pointer(void) { after = *(volatile uint64_t *)(ADDRESS(nowhere) | 0xdeadULL << 48); }

static void expect_death(void (*crash)(void), int number) {
  const pid_t child = fork();
  if (child == 0) {
    before = 0x73;
    crash();
    after = 1;
    _exit(0);
  }
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child && WIFSIGNALED(status) && WTERMSIG(status) == number);
}

int main(void) {
  beyond_file = mmap(0, 4096, PROT_READ, MAP_SHARED, fileno(tmpfile()), 0);
  expect_death(divide, SIGFPE);
  expect_death(trap, SIGILL);
  expect_death(break_here, SIGTRAP);
  expect_death(abort, SIGABRT);
  expect_death(send_sys, SIGSYS);
  expect_death(send_segv, SIGSEGV);
  expect_death(call_nothing, SIGSEGV);
  expect_death(fault_in_library, SIGSEGV);
  expect_death(use_wild_pointer, SIGSEGV);
  expect_death(read_beyond_file, SIGBUS);
  EXPECT_WRITE(before, 0x73, 10);
  EXPECT_NO_CERTAIN_WRITE(after, 1);
  EXPECT_STOP(Abrupt, SIGFPE, 0);
  EXPECT_STOP(Settled, SIGILL, 0);
  EXPECT_STOP(Settled, SIGTRAP, 0);
  EXPECT_STOP(Settled, SIGABRT, 0);
  EXPECT_STOP(Settled, SIGSYS, 0);
  EXPECT_STOP(Settled, SIGSEGV, 0);
  EXPECT_STOP(Fault, SIGSEGV, 0);
  EXPECT_STOP(Fault, SIGBUS, beyond_file);
}
