// Checks the code that runs as a thread returns, exits or is cancelled: destructors of locals, variables and keys.
//
// also: static
#include "../expect.h"
#include <pthread.h>
#include <semaphore.h>

volatile uint64_t steps;

namespace {

pthread_key_t key;
sem_t ready;
constexpr uintptr_t kKeyRounds = 4;

void step() { steps = steps + 1; }

struct Stepper {
  ~Stepper() { step(); }
};

void destroyKey(void *round) {
  step();
  if (reinterpret_cast<uintptr_t>(round) < kKeyRounds)
    pthread_setspecific(key, static_cast<char *>(round) + 1);
}

enum class Way { Return, Exit, Cancel };

NOINLINE void end(Way way) {
  const Stepper local;
  if (way == Way::Exit)
    pthread_exit(nullptr);
  if (way == Way::Cancel) {
    sem_post(&ready);
    for (;;)
      pause();
  }
}

void *work(void *way) {
  thread_local const Stepper variable;
  pthread_setspecific(key, reinterpret_cast<void *>(1));
  const Stepper local;
  end(*static_cast<Way *>(way));
  return nullptr;
}

} // namespace

int main() {
  pthread_key_create(&key, destroyKey);
  sem_init(&ready, 0, 0);
  for (int round = 0; round < 9; ++round) {
    auto way = static_cast<Way>(round % 3);
    pthread_t thread;
    REQUIRE(pthread_create(&thread, nullptr, work, &way) == 0);
    if (way == Way::Cancel)
      REQUIRE(sem_wait(&ready) == 0 && pthread_cancel(thread) == 0);
    void *result = nullptr;
    REQUIRE(pthread_join(thread, &result) == 0 && (result == PTHREAD_CANCELED) == (way == Way::Cancel));
  }
  EXPECT_RISES(steps, 9 * (3 + kKeyRounds));
}
