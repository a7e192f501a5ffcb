// Checks that counters raised by 8 threads under each kind of lock read 1, 2, 3... in the merged trace.
#include "../expect.h"
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>

enum { THREADS = 8, ROUNDS = 1500, TURNS = 60 };
volatile uint64_t under_mutex, under_rwlock, under_spinlock, under_semaphore, under_pipe, in_turn, after_barrier;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t turn_changed = PTHREAD_COND_INITIALIZER;
static pthread_spinlock_t spinlock;
static pthread_barrier_t barrier;
static sem_t semaphore;
static int token_pipe[2];

static void take_locks(void) {
  pthread_mutex_lock(&mutex);
  under_mutex += 1;
  pthread_mutex_unlock(&mutex);
  pthread_rwlock_wrlock(&rwlock);
  under_rwlock += 1;
  pthread_rwlock_unlock(&rwlock);
  while (pthread_spin_trylock(&spinlock) != 0)
    sched_yield();
  under_spinlock += 1;
  pthread_spin_unlock(&spinlock);
  sem_wait(&semaphore);
  under_semaphore += 1;
  sem_post(&semaphore);
}

static void take_turn(uintptr_t self, uintptr_t turn) {
  pthread_mutex_lock(&mutex);
  while (in_turn % THREADS != self)
    pthread_cond_wait(&turn_changed, &mutex);
  in_turn += 1;
  pthread_cond_broadcast(&turn_changed);
  pthread_mutex_unlock(&mutex);
  char token = 0;
  REQUIRE(read(token_pipe[0], &token, 1) == 1);
  under_pipe += 1;
  REQUIRE(write(token_pipe[1], &token, 1) == 1);
  pthread_barrier_wait(&barrier);
  if (turn % THREADS == self)
    after_barrier += 1;
}

static void *work(void *self) {
  pthread_barrier_wait(&barrier);
  for (int i = 0; i < ROUNDS; i++)
    take_locks();
  for (uintptr_t turn = 0; turn < TURNS; turn++)
    take_turn((uintptr_t)self, turn);
  return 0;
}

int main(void) {
  pthread_spin_init(&spinlock, 0);
  pthread_barrier_init(&barrier, 0, THREADS);
  sem_init(&semaphore, 0, 1);
  REQUIRE(pipe(token_pipe) == 0 && write(token_pipe[1], "t", 1) == 1);
  pthread_t threads[THREADS];
  for (uintptr_t i = 0; i < THREADS; i++)
    REQUIRE(pthread_create(&threads[i], 0, work, (void *)i) == 0);
  for (int i = 0; i < THREADS; i++)
    pthread_join(threads[i], 0);
  EXPECT_RISES(under_mutex, THREADS * ROUNDS);
  EXPECT_RISES(under_rwlock, THREADS * ROUNDS);
  EXPECT_RISES(under_spinlock, THREADS * ROUNDS);
  EXPECT_RISES(under_semaphore, THREADS * ROUNDS);
  EXPECT_RISES(under_pipe, THREADS * TURNS);
  EXPECT_RISES(in_turn, THREADS * TURNS);
  EXPECT_RISES(after_barrier, TURNS);
  EXPECT_THREADS(THREADS + 1);
}
