// Hands variables from one thread to another through each kind of synchronisation, and through what is none.
#define _GNU_SOURCE
#include "ordering.h"
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

// A relaxed atomic makes the threads take turns without ordering them.
static atomic_int turn;
static void pass_turn(void) { atomic_fetch_add_explicit(&turn, 1, memory_order_relaxed); }
static void await_turn(int count) {
  while (atomic_load_explicit(&turn, memory_order_relaxed) < count)
    sched_yield();
}

/// One thread runs `first` and then main runs `second`. Each has the place for its write to `name` in it.
#define HAND_OVER(order, name, first, second)                                                                          \
  static volatile int name;                                                                                            \
  static void *give_##name(void *unused) {                                                                             \
    volatile int *const x = &(name);                                                                                   \
    first;                                                                                                             \
    pass_turn();                                                                                                       \
    await_turn(2);                                                                                                     \
    return unused;                                                                                                     \
  }                                                                                                                    \
  __attribute__((constructor)) static void take_##name(void) {                                                         \
    volatile int *const x = &(name);                                                                                   \
    pthread_t thread;                                                                                                  \
    turn = 0;                                                                                                          \
    pthread_create(&thread, NULL, give_##name, NULL);                                                                  \
    await_turn(1);                                                                                                     \
    second;                                                                                                            \
    pass_turn();                                                                                                       \
    pthread_join(thread, NULL);                                                                                        \
    EXPECT_WRITES(order, name);                                                                                        \
  }
#define WRITE (*x = 1)

static pthread_mutex_t mutex, other_mutex;
static pthread_rwlock_t rwlock;
static pthread_spinlock_t spin;
static pthread_cond_t condition;
static pthread_barrier_t barrier;
static sem_t semaphore;
static mtx_t c11_mutex;
static cnd_t c11_condition;
static int ends[2];
static struct timespec later;
static const struct timespec past;

__attribute__((constructor(101))) static void prepare(void) {
  pthread_mutex_init(&mutex, NULL), pthread_mutex_init(&other_mutex, NULL);
  pthread_rwlock_init(&rwlock, NULL), pthread_spin_init(&spin, 0), pthread_cond_init(&condition, NULL);
  pthread_barrier_init(&barrier, NULL, 2), sem_init(&semaphore, 0, 0);
  mtx_init(&c11_mutex, mtx_timed), cnd_init(&c11_condition);
  later.tv_sec = time(NULL) + 600;
  if (pipe(ends) != 0)
    abort();
}

#define UNDER(lock, unlock) (lock, WRITE, unlock)
#define IN_MUTEX(lock) UNDER(lock, pthread_mutex_unlock(&mutex))
#define LOCKED IN_MUTEX(pthread_mutex_lock(&mutex))
HAND_OVER(ordered, by_mutex, LOCKED, LOCKED)
HAND_OVER(ordered, by_trylock, LOCKED, IN_MUTEX(pthread_mutex_trylock(&mutex)))
HAND_OVER(ordered, by_timedlock, LOCKED, IN_MUTEX(pthread_mutex_timedlock(&mutex, &later)))
HAND_OVER(ordered, by_clocklock, LOCKED, IN_MUTEX(pthread_mutex_clocklock(&mutex, CLOCK_REALTIME, &later)))
HAND_OVER(unordered, by_two_mutexes, LOCKED,
          UNDER(pthread_mutex_lock(&other_mutex), pthread_mutex_unlock(&other_mutex)))
HAND_OVER(unordered, after_unlock, (pthread_mutex_lock(&mutex), pthread_mutex_unlock(&mutex), WRITE), LOCKED)
static pthread_mutex_t kept = PTHREAD_MUTEX_INITIALIZER;
HAND_OVER(unordered, by_failed_trylock,
          (WRITE, pthread_mutex_lock(&kept), pthread_mutex_unlock(&kept), pthread_mutex_lock(&kept)),
          (pthread_mutex_trylock(&kept), WRITE))

#define SPINNING(lock) UNDER(lock(&spin), pthread_spin_unlock(&spin))
HAND_OVER(ordered, by_spin_lock, SPINNING(pthread_spin_trylock), SPINNING(pthread_spin_lock))
#define IN_C11_MUTEX(lock) UNDER(lock, mtx_unlock(&c11_mutex))
HAND_OVER(ordered, by_c11_mutex, IN_C11_MUTEX(mtx_lock(&c11_mutex)), IN_C11_MUTEX(mtx_trylock(&c11_mutex)))
HAND_OVER(ordered, by_c11_timedlock, IN_C11_MUTEX(mtx_lock(&c11_mutex)),
          IN_C11_MUTEX(mtx_timedlock(&c11_mutex, &later)))

#define RW(lock, ...) UNDER(pthread_rwlock_##lock(&rwlock __VA_OPT__(, ) __VA_ARGS__), pthread_rwlock_unlock(&rwlock))
HAND_OVER(ordered, writer_then_reader, RW(wrlock), RW(rdlock))
HAND_OVER(ordered, reader_then_writer, RW(tryrdlock), RW(trywrlock))
HAND_OVER(ordered, timed_reader_then_writer, RW(timedrdlock, &later), RW(timedwrlock, &later))
HAND_OVER(ordered, clock_writer_then_reader, RW(clockwrlock, CLOCK_REALTIME, &later),
          RW(clockrdlock, CLOCK_REALTIME, &later))
HAND_OVER(unordered, two_readers, RW(rdlock), RW(rdlock))

#define POSTED (WRITE, sem_post(&semaphore))
HAND_OVER(ordered, by_semaphore, POSTED, (sem_wait(&semaphore), WRITE))
HAND_OVER(ordered, by_semaphore_try, POSTED, (sem_trywait(&semaphore), WRITE))
HAND_OVER(ordered, by_semaphore_timed, POSTED, (sem_timedwait(&semaphore, &later), WRITE))
HAND_OVER(ordered, by_semaphore_clock, POSTED, (sem_clockwait(&semaphore, CLOCK_REALTIME, &later), WRITE))

// The first thread writes and waits. The second gets the mutex only through that wait, writes, and wakes it.
#define WAITING(lock, unlock, wait)                                                                                    \
  lock, WRITE, pass_turn();                                                                                            \
  while (*x != 2)                                                                                                      \
    (wait);                                                                                                            \
  WRITE, unlock
#define WAITS(wait) WAITING(pthread_mutex_lock(&mutex), pthread_mutex_unlock(&mutex), wait)
#define WAKES(wake) (pthread_mutex_lock(&mutex), *x = 2, pthread_mutex_unlock(&mutex), wake(&condition))
HAND_OVER(ordered, by_condition, WAITS(pthread_cond_wait(&condition, &mutex)), WAKES(pthread_cond_signal))
HAND_OVER(ordered, by_timeout, WAITS(pthread_cond_timedwait(&condition, &mutex, &past)), WAKES(pthread_cond_broadcast))
HAND_OVER(ordered, by_clockwait, WAITS(pthread_cond_clockwait(&condition, &mutex, CLOCK_REALTIME, &later)),
          WAKES(pthread_cond_signal))
#define C11_WAITS(wait) WAITING(mtx_lock(&c11_mutex), mtx_unlock(&c11_mutex), wait)
#define C11_WAKES(wake) (mtx_lock(&c11_mutex), *x = 2, mtx_unlock(&c11_mutex), wake(&c11_condition))
HAND_OVER(ordered, by_c11_condition, C11_WAITS(cnd_wait(&c11_condition, &c11_mutex)), C11_WAKES(cnd_signal))
HAND_OVER(ordered, by_c11_timedwait, C11_WAITS(cnd_timedwait(&c11_condition, &c11_mutex, &later)),
          C11_WAKES(cnd_broadcast))

#define BARRIER pthread_barrier_wait(&barrier)
HAND_OVER(ordered, by_barrier, (WRITE, pass_turn(), BARRIER), (BARRIER, WRITE))
HAND_OVER(unordered, within_a_round, (pass_turn(), BARRIER, WRITE, BARRIER), (BARRIER, WRITE, BARRIER))

static volatile int *target;
static void write_target(void) { *target = 1; }
static pthread_once_t once = PTHREAD_ONCE_INIT, empty_once = PTHREAD_ONCE_INIT;
static once_flag c11_once = ONCE_FLAG_INIT;
static void do_nothing(void) {}
HAND_OVER(ordered, by_once, (target = x, pthread_once(&once, write_target)), (pthread_once(&once, write_target), WRITE))
HAND_OVER(ordered, by_c11_once, (target = x, call_once(&c11_once, write_target)),
          (call_once(&c11_once, write_target), WRITE))
HAND_OVER(unordered, after_once, (pthread_once(&empty_once, do_nothing), WRITE),
          (pthread_once(&empty_once, do_nothing), WRITE))

static atomic_int flag;
#define STORE(order) atomic_store_explicit(&flag, 1, memory_order_##order)
#define LOAD(order) atomic_load_explicit(&flag, memory_order_##order)
#define ADD(order) atomic_fetch_add_explicit(&flag, 1, memory_order_##order)
#define FENCE(order) atomic_thread_fence(memory_order_##order)
HAND_OVER(ordered, by_release_and_acquire, (WRITE, STORE(release)), (LOAD(acquire), WRITE))
HAND_OVER(ordered, by_updates, (WRITE, ADD(seq_cst)), (ADD(acq_rel), WRITE))
HAND_OVER(unordered, by_release_alone, (WRITE, STORE(release)), (LOAD(relaxed), WRITE))
HAND_OVER(unordered, by_acquire_alone, (WRITE, STORE(relaxed)), (LOAD(acquire), WRITE))
HAND_OVER(ordered, by_release_sequence, (WRITE, STORE(release)), (ADD(relaxed), LOAD(acquire), WRITE))
HAND_OVER(unordered, by_broken_sequence, (WRITE, STORE(release)), (STORE(relaxed), LOAD(acquire), WRITE))
HAND_OVER(ordered, by_fences, (WRITE, FENCE(release), STORE(relaxed)), (LOAD(relaxed), FENCE(acquire), WRITE))
HAND_OVER(unordered, by_late_fence, (FENCE(release), WRITE, STORE(relaxed)), (LOAD(relaxed), FENCE(acquire), WRITE))
HAND_OVER(unordered, by_signal_fences, (WRITE, atomic_signal_fence(memory_order_release), STORE(relaxed)),
          (LOAD(relaxed), atomic_signal_fence(memory_order_acquire), WRITE))

static _Atomic struct Triple {
  long words[3];
} wide;
#define STORE_WIDE(order) atomic_store_explicit(&wide, (struct Triple){{1}}, memory_order_##order)
HAND_OVER(ordered, by_wide_atomic, (WRITE, STORE_WIDE(release)), (atomic_load(&wide), WRITE))
HAND_OVER(unordered, by_relaxed_wide_atomic, (WRITE, STORE_WIDE(relaxed)), (atomic_load(&wide), WRITE))

static char *volatile text = "text";
static void call_the_library(void) {
  free(strdup(text + strlen(text)));
  usleep(1);
  printf("%s", text + 4);
}
HAND_OVER(unordered, by_strlen_and_malloc, (WRITE, call_the_library()), (call_the_library(), WRITE))
HAND_OVER(perhaps, by_pipe, (WRITE, write(ends[1], "", 1)), (read(ends[0], (char[1]){0}, 1), WRITE))
HAND_OVER(perhaps, by_unknown_calls, (WRITE, getpgid(0)), (getpgid(0), WRITE))

static volatile int by_start_and_join, by_c11_start_and_join, after_start;
static void *write_variable(void *variable) { return *(volatile int *)variable = 2, NULL; }
static int write_c11_variable(void *variable) { return *(volatile int *)variable = 2; }
static void *write_in_turn(void *variable) { return await_turn(1), write_variable(variable); }

int main(void) {
  pthread_t thread;
  for (int round = 0; round < 3; round++) {
    by_start_and_join = 1;
    pthread_create(&thread, NULL, write_variable, (void *)&by_start_and_join);
    if (round == 0)
      pthread_join(thread, NULL);
    else if (round == 1)
      pthread_timedjoin_np(thread, NULL, &later);
    else
      while (pthread_tryjoin_np(thread, NULL) != 0)
        sched_yield();
  }
  by_start_and_join = by_c11_start_and_join = 1;
  thrd_t c11_thread;
  thrd_create(&c11_thread, write_c11_variable, (void *)&by_c11_start_and_join);
  thrd_join(c11_thread, NULL);
  by_c11_start_and_join = 1;

  turn = 0;
  pthread_create(&thread, NULL, write_in_turn, (void *)&after_start);
  after_start = 1;
  pass_turn();
  pthread_join(thread, NULL);
  EXPECT_WRITES(ordered, by_start_and_join);
  EXPECT_WRITES(ordered, by_c11_start_and_join);
  EXPECT_WRITES(unordered, after_start);

  pthread_key_t key;
  pthread_key_create(&key, NULL), pthread_setspecific(key, &key), tss_set(key, &key);
  pthread_mutex_destroy(&mutex), pthread_rwlock_destroy(&rwlock), pthread_spin_destroy(&spin);
  pthread_cond_destroy(&condition), pthread_barrier_destroy(&barrier), sem_destroy(&semaphore);
  mtx_destroy(&c11_mutex), cnd_destroy(&c11_condition);
}
