// Checks that a program sees only its own signal actions and stacks, and that their flags do what they should.
//
// also: static plain
#define _GNU_SOURCE
#include "../expect.h"
#include <errno.h>
#include <signal.h>
#pragma clang diagnostic ignored "-Wdeprecated-declarations"

volatile uint64_t calls;
static volatile int value_sent, was_blocked, other_was_blocked;

static int is_blocked(int number) {
  sigset_t mask;
  sigprocmask(SIG_BLOCK, 0, &mask);
  return sigismember(&mask, number);
}

static void handler(int number) {
  calls += 1;
  was_blocked = is_blocked(number);
  other_was_blocked = is_blocked(SIGUSR2);
}

static void informed_handler(int number, siginfo_t *info, void *context) {
  REQUIRE(number == info->si_signo && context && errno == EDOM);
  calls += 1;
  value_sent = info->si_value.sival_int;
  errno = ERANGE;
}

static int has_action(int number, void (*function)(int), unsigned flags) {
  const unsigned known = SA_SIGINFO | SA_ONSTACK | SA_RESTART | SA_NODEFER | SA_RESETHAND;
  struct sigaction action;
  return sigaction(number, 0, &action) == 0 && action.sa_handler == function && (action.sa_flags & known) == flags;
}

static void check_flags(int number) {
  REQUIRE(has_action(number, SIG_DFL, 0));
  struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESETHAND | SA_NODEFER};
  sigaddset(&action.sa_mask, SIGUSR2);
  REQUIRE(sigaction(number, &action, &action) == 0 && action.sa_handler == SIG_DFL);
  REQUIRE(!sigismember(&action.sa_mask, SIGUSR2) && has_action(number, handler, SA_RESETHAND | SA_NODEFER));
  raise(number);
  REQUIRE(other_was_blocked && !was_blocked && has_action(number, SIG_DFL, SA_RESETHAND | SA_NODEFER));

  REQUIRE(signal(number, handler) == SIG_DFL && has_action(number, handler, SA_RESTART));
  raise(number);
  REQUIRE(was_blocked && !other_was_blocked && !is_blocked(number));
  REQUIRE(siginterrupt(number, 1) == 0 && has_action(number, handler, 0));
  REQUIRE(signal(number, SIG_IGN) == handler && has_action(number, SIG_IGN, 0));
  REQUIRE(sysv_signal(number, handler) == SIG_IGN && has_action(number, handler, SA_RESETHAND | SA_NODEFER));
  REQUIRE(sigset(number, SIG_HOLD) == handler && is_blocked(number));
  REQUIRE(sigset(number, SIG_DFL) == SIG_HOLD && !is_blocked(number) && has_action(number, SIG_DFL, 0));
}

static void check_stacks(void) {
  static char memory[1 << 16];
  stack_t stack;
  REQUIRE(sigaltstack(0, &stack) == 0 && stack.ss_flags == SS_DISABLE && !stack.ss_sp);
  REQUIRE(sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = sizeof memory}, &stack) == 0);
  REQUIRE(stack.ss_flags == SS_DISABLE);
  REQUIRE(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, &stack) == 0 && stack.ss_sp == memory);
  REQUIRE(sigaltstack(0, &stack) == 0 && stack.ss_flags == SS_DISABLE);
  REQUIRE(sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = 1}, 0) == -1 && errno == ENOMEM);
}

int main(void) {
  check_flags(SIGUSR1);
  check_flags(SIGABRT);
  check_stacks();
  REQUIRE(signal(SIGKILL, handler) == SIG_ERR && errno == EINVAL && has_action(SIGKILL, SIG_DFL, 0));
  REQUIRE(signal(0, handler) == SIG_ERR && signal(NSIG, handler) == SIG_ERR && signal(SIGINT, SIG_ERR) == SIG_ERR);

  REQUIRE(sigaction(SIGUSR2, &(struct sigaction){.sa_sigaction = informed_handler, .sa_flags = SA_SIGINFO}, 0) == 0);
  errno = EDOM;
  REQUIRE(sigqueue(getpid(), SIGUSR2, (union sigval){.sival_int = 77}) == 0 && errno == ERANGE && value_sent == 77);
  EXPECT_RISES(calls, 5);
}
