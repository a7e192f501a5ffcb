#include "scenario.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#define THREAD(name) static void *name(void *argument __attribute__((unused)))
#define NOINLINE __attribute__((noinline))

long data;
atomic_int flag;
pthread_mutex_t first_lock = PTHREAD_MUTEX_INITIALIZER, second_lock = PTHREAD_MUTEX_INITIALIZER,
                third_lock = PTHREAD_MUTEX_INITIALIZER;

static pthread_t start(void *(*function)(void *), void *argument) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, function, argument) != 0)
    abort();
  return thread;
}

static void run_both(void *(*one)(void *), void *(*other)(void *)) {
  const pthread_t threads[] = {start(one, NULL), start(other, NULL)};
  pthread_join(threads[0], NULL);
  pthread_join(threads[1], NULL);
}

NOINLINE void deposit(long amount) {
  data += amount; // race: mutex
}
THREAD(deposit_first) {
  pthread_mutex_lock(&first_lock); // takes the first lock
  deposit(1);                      // the first deposit
  pthread_mutex_unlock(&first_lock);
  pass_turn();
  return NULL;
}
THREAD(deposit_second) {
  pthread_mutex_t *lock = faulty ? &second_lock : &first_lock;
  await_turn(1);
  pthread_mutex_lock(lock); // takes the second lock
  deposit(2);               // the second deposit
  pthread_mutex_unlock(lock);
  return NULL;
}
static void mutex(void) { run_both(deposit_first, deposit_second); }

THREAD(write_before_join) {
  data = 1; // race: join
  pass_turn();
  return NULL;
}
static void join(void) {
  const pthread_t thread = start(write_before_join, NULL);
  await_turn(1);
  if (!faulty)
    pthread_join(thread, NULL);
  sink = data; // race: join
  if (faulty)
    pthread_join(thread, NULL);
}

// Neither strlen nor printf nor malloc orders threads.
char text[16] = "some text";
THREAD(measure_text) {
  pthread_mutex_lock(&first_lock);
  sink = strlen(text); // race: library_read
  pthread_mutex_unlock(&first_lock);
  printf("%p\n", argument = malloc(1));
  free(argument);
  pass_turn();
  return NULL;
}
THREAD(change_text) {
  await_turn(1);
  printf("%p\n", argument = malloc(1));
  free(argument);
  text[faulty ? 3 : 12] = 'x'; // race: library_read
  return NULL;
}
static void library_read(void) { run_both(measure_text, change_text); }

pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;
THREAD(read_table) {
  pthread_rwlock_rdlock(&table_lock);
  sink = data; // race: rwlock
  pthread_rwlock_unlock(&table_lock);
  pass_turn();
  return NULL;
}
THREAD(write_table) {
  await_turn(1);
  faulty ? pthread_rwlock_rdlock(&table_lock) : pthread_rwlock_wrlock(&table_lock);
  data = 2; // race: rwlock
  pthread_rwlock_unlock(&table_lock);
  return NULL;
}
static void rwlock(void) { run_both(read_table, write_table); }

pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
int ready;
THREAD(consume) {
  pthread_mutex_lock(&first_lock);
  pass_turn();
  while (!ready)
    pthread_cond_wait(&changed, &first_lock);
  pthread_mutex_unlock(&first_lock);
  await_turn(2);
  sink = data; // race: condition
  return NULL;
}
THREAD(produce) {
  await_turn(1);
  data = 1;
  pthread_mutex_lock(&first_lock);
  ready = 1;
  pthread_cond_signal(&changed);
  pthread_mutex_unlock(&first_lock);
  if (faulty)
    data = 2; // race: condition
  pass_turn();
  return NULL;
}
static void condition(void) { run_both(consume, produce); }

sem_t posted;
THREAD(post) {
  data = 1; // race: semaphore
  sem_post(&posted);
  pass_turn();
  return NULL;
}
THREAD(await_post) {
  await_turn(1);
  if (!faulty)
    sem_wait(&posted);
  sink = data; // race: semaphore
  return NULL;
}
static void semaphore(void) {
  sem_init(&posted, 0, 0);
  run_both(post, await_post);
}

pthread_barrier_t phase;
long cells[2];
static void exchange_cells(int own) {
  for (int round = 0; round < 20; ++round) {
    cells[own] = round; // race: barrier
    pthread_barrier_wait(&phase);
    sink = cells[!own]; // race: barrier
    if (!faulty)
      pthread_barrier_wait(&phase);
  }
}
THREAD(left_cell) { return exchange_cells(0), NULL; }
THREAD(right_cell) { return exchange_cells(1), NULL; }
static void barrier(void) {
  pthread_barrier_init(&phase, NULL, 2);
  run_both(left_cell, right_cell);
}

pthread_once_t once_flag = PTHREAD_ONCE_INIT;
static void set_up(void) {
  data = 1; // race: once
}
THREAD(set_up_first) {
  pthread_once(&once_flag, set_up);
  pass_turn();
  return NULL;
}
THREAD(use_set_up) {
  await_turn(1);
  if (!faulty)
    pthread_once(&once_flag, set_up);
  sink = data; // race: once
  return NULL;
}
static void once(void) { run_both(set_up_first, use_set_up); }

THREAD(publish) {
  data = 1; // race: acquire
  atomic_store_explicit(&flag, 1, memory_order_release);
  pass_turn();
  return NULL;
}
THREAD(subscribe) {
  await_turn(1);
  if (faulty ? atomic_load_explicit(&flag, memory_order_relaxed) : atomic_load_explicit(&flag, memory_order_acquire))
    sink = data; // race: acquire
  return NULL;
}
static void acquire(void) { run_both(publish, subscribe); }

THREAD(publish_by_fence) {
  data = 1; // race: fences
  if (!faulty)
    atomic_thread_fence(memory_order_release);
  atomic_store_explicit(&flag, 1, memory_order_relaxed);
  return NULL;
}
THREAD(subscribe_by_fence) {
  while (!atomic_load_explicit(&flag, memory_order_relaxed))
    usleep(200);
  atomic_thread_fence(memory_order_acquire);
  sink = data; // race: fences
  return NULL;
}
static void fences(void) { run_both(publish_by_fence, subscribe_by_fence); }

// A read-modify-write carries a release on to whoever reads it. A store does not.
THREAD(head_sequence) {
  data = 1; // race: release_sequence
  atomic_store_explicit(&flag, 1, memory_order_release);
  pass_turn();
  return NULL;
}
THREAD(continue_sequence) {
  await_turn(1);
  if (faulty)
    atomic_store_explicit(&flag, 2, memory_order_relaxed);
  else
    atomic_fetch_add_explicit(&flag, 1, memory_order_relaxed);
  pass_turn();
  return NULL;
}
THREAD(end_sequence) {
  await_turn(2);
  if (atomic_load_explicit(&flag, memory_order_acquire) == 2)
    sink = data; // race: release_sequence
  return NULL;
}
static void release_sequence(void) {
  const pthread_t last = start(end_sequence, NULL);
  run_both(head_sequence, continue_sequence);
  pthread_join(last, NULL);
}

THREAD(add_atomically) {
  __atomic_fetch_add(&data, 1, __ATOMIC_RELAXED); // race: half_atomic
  pass_turn();
  return NULL;
}
THREAD(read_count) {
  await_turn(1);
  if (!faulty)
    return (void *)__atomic_load_n(&data, __ATOMIC_RELAXED);
  sink = data; // race: half_atomic
  return NULL;
}
static void half_atomic(void) { run_both(add_atomically, read_count); }

char letters[8] __attribute__((aligned(8)));
THREAD(write_letter) {
  letters[2] = 'a'; // race: neighbours
  pass_turn();
  return NULL;
}
THREAD(write_next_letter) {
  await_turn(1);
  letters[faulty ? 2 : 3] = 'b'; // race: neighbours
  return NULL;
}
static void neighbours(void) { run_both(write_letter, write_next_letter); }

// Many ordered reads come between, and must not push out the one that is not ordered.
THREAD(read_unjoined) {
  sink = data; // race: many_readers
  pass_turn();
  return NULL;
}
THREAD(read_joined) { return (void *)data; }
static void many_readers(void) {
  const pthread_t unjoined = start(read_unjoined, NULL);
  await_turn(1);
  pthread_t readers[12];
  for (int i = 0; i < 12; ++i)
    readers[i] = start(read_joined, NULL);
  for (int i = 0; i < 12; ++i)
    pthread_join(readers[i], NULL);
  if (!faulty)
    pthread_join(unjoined, NULL);
  data = 1; // race: many_readers
  if (faulty)
    pthread_join(unjoined, NULL);
}

// Enough histories come and go in between for several collections of them.
long churned[1000];
THREAD(write_before_churn) {
  data = 1; // race: long_ago
  pass_turn();
  return NULL;
}
static void long_ago(void) {
  const pthread_t thread = start(write_before_churn, NULL);
  await_turn(1);
  for (int i = 0; i < 400000; ++i) {
    pthread_mutex_lock(&first_lock);
    ++churned[i % 1000];
    pthread_mutex_unlock(&first_lock);
  }
  if (!faulty)
    pthread_join(thread, NULL);
  sink = data; // race: long_ago
  if (faulty)
    pthread_join(thread, NULL);
}

THREAD(read_block) {
  sink = *(long *)argument; // race: early_free
  pass_turn();
  return NULL;
}
static void early_free(void) {
  long *block = calloc(1, sizeof *block);
  const pthread_t thread = start(read_block, block);
  await_turn(1);
  if (!faulty)
    pthread_join(thread, NULL);
  free(block); // race: early_free
  if (faulty)
    pthread_join(thread, NULL);
}

NOINLINE void fill(volatile long *words, int count) {
  while (count-- > 0)
    words[count] = count;
}

// Each of these threads gets the stack, the thread-locals and the block of one that nothing has joined.
THREAD(use_own_memory) {
  long local[64];
  long sized[100 + faulty];
  long *block = malloc(4000);
  fill(local, 64);
  fill(sized, 100);
  fill(block, 500);
  sink = 1;
  free(block);
  pass_turn();
  return NULL;
}
static void reused_memory(void) {
  for (int i = 1; i <= 6; ++i) {
    pthread_detach(start(use_own_memory, NULL));
    await_turn(i);
    usleep(5000);
  }
}

int wants_data;
long results[2];
struct Pair {
  int left, right;
} pairs[64];
THREAD(write_unwanted) {
  data = 1;
  for (int i = 0; i < 64; ++i)
    pairs[i].right = i;
  pass_turn();
  return NULL;
}
// The optimiser reads `data` whatever `wants_data` says, and both halves of each pair.
THREAD(choose_data) {
  await_turn(1);
  results[0] = wants_data ? data : 7;
  for (int i = 0; i < 60; ++i)
    results[1] += pairs[i].left;
  return NULL;
}
static void speculated(void) { run_both(write_unwanted, choose_data); }

int channel[2];
THREAD(send_by_pipe) {
  data = 1;
  sink = write(channel[1], "x", 1);
  return NULL;
}
THREAD(receive_by_pipe) {
  char byte;
  if (read(channel[0], &byte, 1) == 1)
    sink = data;
  return NULL;
}
static void through_pipe(void) {
  sink = pipe(channel);
  run_both(send_by_pipe, receive_by_pipe);
}

NOINLINE void unlock_both(pthread_mutex_t *one, pthread_mutex_t *other) {
  pthread_mutex_unlock(one);
  pthread_mutex_unlock(other);
  pass_turn();
}
THREAD(lock_forwards) {
  pthread_mutex_lock(&first_lock);
  pthread_mutex_lock(&second_lock); // lock_order: inversion
  unlock_both(&first_lock, &second_lock);
  return NULL;
}
THREAD(lock_backwards) {
  await_turn(1);
  pthread_mutex_lock(&second_lock);
  if (faulty)
    pthread_mutex_lock(&first_lock); // lock_order: inversion
  else
    sink = pthread_mutex_trylock(&first_lock);
  unlock_both(&first_lock, &second_lock);
  return NULL;
}
static void inversion(void) { run_both(lock_forwards, lock_backwards); }

pthread_mutex_t *const ring[] = {&first_lock, &second_lock, &third_lock};
pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
THREAD(lock_neighbours) {
  const long seat = (long)argument;
  await_turn(seat);
  if (!faulty)
    pthread_mutex_lock(&gate);
  pthread_mutex_lock(ring[seat]);
  pthread_mutex_lock(ring[(seat + 1) % 3]); // lock_order: ring_of_three
  unlock_both(ring[seat], ring[(seat + 1) % 3]);
  if (!faulty)
    pthread_mutex_unlock(&gate);
  return NULL;
}
static void ring_of_three(void) {
  pthread_t threads[3];
  for (long seat = 0; seat < 3; ++seat)
    threads[seat] = start(lock_neighbours, (void *)seat);
  for (int seat = 0; seat < 3; ++seat)
    pthread_join(threads[seat], NULL);
}

THREAD(lock_and_hang) {
  const long seat = (long)argument;
  pthread_mutex_lock(ring[seat]);
  pass_turn();
  await_turn(2);
  pass_turn();
  pthread_mutex_lock(ring[!seat]); // hangs
  return NULL;
}
static void deadlock(void) {
  start(lock_and_hang, (void *)0);
  start(lock_and_hang, (void *)1);
  await_turn(4);
  usleep(300000);
}

int main(int count __attribute__((unused)), char **arguments) {
  static const struct Scenario scenarios[] = {SCENARIO(mutex),
                                              SCENARIO(join),
                                              SCENARIO(library_read),
                                              SCENARIO(rwlock),
                                              SCENARIO(condition),
                                              SCENARIO(semaphore),
                                              SCENARIO(barrier),
                                              SCENARIO(once),
                                              SCENARIO(acquire),
                                              SCENARIO(fences),
                                              SCENARIO(release_sequence),
                                              SCENARIO(half_atomic),
                                              SCENARIO(neighbours),
                                              SCENARIO(long_ago),
                                              SCENARIO(many_readers),
                                              SCENARIO(early_free),
                                              SCENARIO(reused_memory),
                                              SCENARIO(speculated),
                                              SCENARIO(through_pipe),
                                              SCENARIO(inversion),
                                              SCENARIO(ring_of_three),
                                              SCENARIO(deadlock),
                                              {NULL, NULL}};
  return run_scenario(arguments, scenarios);
}
