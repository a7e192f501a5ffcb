// Checks handlers that are left by an exception, and by the exit of their thread.
//
// also: plain
#include "../expect.h"
#include <csignal>
#include <pthread.h>

volatile uint64_t counter;

namespace {

constexpr int kRounds = 50;
int (*volatile raiseThatMayThrow)(int) = raise;

struct Counted {
  ~Counted() { counter = counter + 1; }
};

void leave(int number) {
  const Counted counted;
  if (number == SIGUSR2)
    pthread_exit(nullptr);
  throw number;
}

NOINLINE void *interrupted(void *number) {
  const Counted counted;
  raiseThatMayThrow(static_cast<int>(reinterpret_cast<intptr_t>(number)));
  _exit(98);
}

} // namespace

int main() {
  struct sigaction action{};
  action.sa_handler = leave;
  action.sa_flags = SA_NODEFER;
  sigaction(SIGUSR1, &action, nullptr);
  sigaction(SIGUSR2, &action, nullptr);
  for (int i = 0; i < kRounds; ++i) {
    try {
      interrupted(reinterpret_cast<void *>(SIGUSR1));
    } catch (int) {
      counter = counter + 1;
    }
    pthread_t thread;
    REQUIRE(pthread_create(&thread, nullptr, interrupted, reinterpret_cast<void *>(SIGUSR2)) == 0);
    pthread_join(thread, nullptr);
  }
  EXPECT_RISES(counter, 5 * kRounds);
}
