// Calls libc++'s threading functions by their symbols, so that the test needs only its binary.
#include "ordering.h"
#include <pthread.h>
#include <stdbool.h>

struct UniqueLock {
  pthread_mutex_t *mutex;
  bool owns;
};
void lock(pthread_mutex_t *) __asm__("_ZNSt3__15mutex4lockEv");
bool try_lock(pthread_mutex_t *) __asm__("_ZNSt3__15mutex8try_lockEv");
void unlock(pthread_mutex_t *) __asm__("_ZNSt3__15mutex6unlockEv");
void lock_recursive(pthread_mutex_t *) __asm__("_ZNSt3__115recursive_mutex4lockEv");
bool try_lock_recursive(pthread_mutex_t *) __asm__("_ZNSt3__115recursive_mutex8try_lockEv");
void unlock_recursive(pthread_mutex_t *) __asm__("_ZNSt3__115recursive_mutex6unlockEv");
void wait(pthread_cond_t *,
          struct UniqueLock *) __asm__("_ZNSt3__118condition_variable4waitERNS_11unique_lockINS_5mutexEEE");
void wait_until(pthread_cond_t *, struct UniqueLock *, long) __asm__(
    "_ZNSt3__118condition_variable15__do_timed_waitERNS_11unique_lockINS_5mutexEEENS_6chrono10time_pointINS5_12system_"
    "clockENS5_8durationIxNS_5ratioILl1ELl1000000000EEEEEEE");
void notify(pthread_cond_t *) __asm__("_ZNSt3__118condition_variable10notify_oneEv");
void once(unsigned long *, void *, void (*)(void *)) __asm__("_ZNSt3__111__call_onceERVmPvPFvS2_E");
void join(pthread_t *) __asm__("_ZNSt3__16thread4joinEv");

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER, recursive = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static unsigned long once_flag;
static volatile int by_condition, by_recursive_mutex, by_once, by_join;

static void initialise(void *unused) { by_once = unused == NULL; }

static void *work(void *unused) {
  once(&once_flag, NULL, initialise);
  while (!try_lock_recursive(&recursive)) {
  }
  by_recursive_mutex = 1;
  unlock_recursive(&recursive);
  while (!try_lock(&mutex)) {
  }
  by_condition = 2;
  unlock(&mutex);
  notify(&changed);
  by_join = 1;
  return unused;
}

int main(void) {
  pthread_t thread;
  lock(&mutex);
  pthread_create(&thread, NULL, work, NULL);
  lock_recursive(&recursive);
  by_recursive_mutex = 2;
  unlock_recursive(&recursive);
  by_condition = 1;
  wait_until(&changed, &(struct UniqueLock){&mutex, true}, 0);
  while (by_condition != 2)
    wait(&changed, &(struct UniqueLock){&mutex, true});
  by_condition = 3;
  unlock(&mutex);
  once(&once_flag, NULL, initialise);
  by_once = 2;
  join(&thread);
  by_join = 2;
  EXPECT_WRITES(ordered, by_condition);
  EXPECT_WRITES(ordered, by_recursive_mutex);
  EXPECT_WRITES(ordered, by_once);
  EXPECT_WRITES(ordered, by_join);
}
