// Each way in which control moves: recursion, callbacks, exceptions, longjmp, a signal and threads.
#include <csetjmp>
#include <csignal>
#include <cstdlib>
#include <pthread.h>

volatile int counter;
volatile int signals;
std::jmp_buf escape;
pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

__attribute__((noinline)) int depthOf(int levels) {
  if (levels == 0)
    return counter;
  int below = depthOf(levels - 1);
  counter = below + 1;
  return below + 1;
}

int compare(const void *left, const void *right) {
  counter = counter + 1;
  return *static_cast<const int *>(left) - *static_cast<const int *>(right);
}

__attribute__((noinline)) void thrower(int code) {
  counter = code;
  throw code;
}

__attribute__((noinline)) void jumper(int code) {
  counter = code;
  std::longjmp(escape, code);
}

void handle(int number) {
  signals = signals + number; // handles
}

void *work(void *argument) {
  long rounds = reinterpret_cast<long>(argument);
  for (long round = 0; round < rounds; ++round) {
    pthread_mutex_lock(&lock);
    counter = counter + 1; // works
    pthread_mutex_unlock(&lock);
  }
  return nullptr;
}

int main(int argc, char **) {
  const int kept = argc * 1234;
  int numbers[] = {3, 1, 2, 5, 4};
  std::qsort(numbers, 5, sizeof(int), compare);
  depthOf(4); // recurses
  try {
    thrower(7);
  } catch (int caught) {
    counter = caught + kept; // catches
  }
  if (setjmp(escape) == 0)
    jumper(3);
  std::signal(SIGUSR1, handle);
  std::raise(SIGUSR1);
  counter = 0;
  pthread_t threads[2];
  for (long index = 0; index < 2; ++index)
    pthread_create(&threads[index], nullptr, work, reinterpret_cast<void *>(10 + index));
  for (pthread_t thread : threads)
    pthread_join(thread, nullptr);
  return counter != 21; // ends
}
