// Hands variables between the threads of a team through each construct of OpenMP, and through some that do not order.
#include "ordering.h"
#include <sched.h>
#include <stdatomic.h>
#include <stddef.h>

// As <omp.h> has them, which only one version of clang can find.
typedef struct {
  void *state;
} Lock;
int omp_get_thread_num(void);
void omp_init_lock(Lock *), omp_destroy_lock(Lock *), omp_set_lock(Lock *), omp_unset_lock(Lock *);
void omp_init_nest_lock(Lock *), omp_destroy_nest_lock(Lock *), omp_set_nest_lock(Lock *), omp_unset_nest_lock(Lock *);
int omp_test_lock(Lock *), omp_test_nest_lock(Lock *);

// clang calls these, which a runtime older than itself lacks.
void __kmpc_omp_wait_deps(void *, int, int, void *, int, void *);
void __kmpc_dispatch_deinit(void *where, int thread) {}
void __kmpc_omp_taskwait_deps_51(void *where, int thread, int count, void *list, int more, void *others,
                                 __attribute__((unused)) int nowait) {
  __kmpc_omp_wait_deps(where, thread, count, list, more, others);
}

static volatile int by_fork_and_join, by_barrier, by_loop_end, by_critical, by_hinted_critical, by_lock, by_nest_lock,
    by_ordered, by_copyprivate, by_task, by_dependence, by_taskloop, by_flush, by_teams, around_inner_region;
static volatile int by_cancellable_barrier, by_nothing, after_nowait, by_two_criticals, between_barriers;
static atomic_int flag;

static void spin_until(int value) {
  while (atomic_load_explicit(&flag, memory_order_relaxed) != value)
    sched_yield();
}
static void raise_flag(int value) { atomic_store_explicit(&flag, value, memory_order_relaxed); }

static void locks(void) {
  Lock lock, nest;
  omp_init_lock(&lock), omp_init_nest_lock(&nest);
#pragma omp parallel num_threads(2)
  {
#pragma omp critical
    by_critical = 1;
#pragma omp critical(hinted) hint(1)
    by_hinted_critical = 1;
    if (omp_get_thread_num() == 0 || !omp_test_lock(&lock))
      omp_set_lock(&lock);
    by_lock = 1;
    omp_unset_lock(&lock);
    if (omp_get_thread_num() == 0 || !omp_test_nest_lock(&nest))
      omp_set_nest_lock(&nest);
    by_nest_lock = 1;
    omp_unset_nest_lock(&nest);
    if (omp_get_thread_num() == 0)
      by_cancellable_barrier = 1;
#pragma omp cancel parallel if (lock.state == &nest)
#pragma omp barrier
    if (omp_get_thread_num() == 1)
      by_cancellable_barrier = 2;
  }
  omp_destroy_lock(&lock), omp_destroy_nest_lock(&nest);
}

#define SUM_OVER(type, ...) _Pragma(#__VA_ARGS__) for (type i = 1; i <= last; i++) sum += i

/// The bounds that the runtime writes decide the sum.
static long loops(long last) {
  long sum = 0;
#pragma omp parallel num_threads(2)
  {
#pragma omp for schedule(static)
    for (int i = 0; i < 2; i++)
      if (i == 0)
        by_loop_end = 1;
    if (omp_get_thread_num() == 1)
      by_loop_end = 2;
#pragma omp for ordered schedule(static, 1)
    for (int i = 0; i < 4; i++) {
#pragma omp ordered
      by_ordered = i;
    }
    SUM_OVER(unsigned, omp for schedule(static) reduction(+ : sum));
    SUM_OVER(unsigned long, omp for schedule(static) reduction(+ : sum) nowait);
    SUM_OVER(unsigned, omp for schedule(dynamic) reduction(+ : sum));
    SUM_OVER(unsigned long, omp for schedule(dynamic) reduction(+ : sum));
    SUM_OVER(long, omp for schedule(static) reduction(+ : sum));
    SUM_OVER(long, omp for schedule(dynamic) reduction(+ : sum));
  }
  return sum;
}

/// The spawning thread spins, so the other one runs each task.
static void tasks(void) {
#pragma omp parallel num_threads(2)
#pragma omp master
  {
    by_task = 1;
#pragma omp task
    by_task = 2, raise_flag(1);
    spin_until(1);
#pragma omp taskwait
    by_task = 3;
#pragma omp task depend(out : by_dependence)
    by_dependence = 1, raise_flag(2);
    spin_until(2);
#pragma omp task depend(in : by_dependence) if (0)
    by_dependence = 2;
    by_taskloop = 1;
#pragma omp taskgroup
    {
#pragma omp taskloop nogroup num_tasks(1)
      for (int i = 0; i < 1; i++)
        by_taskloop = 2, raise_flag(3);
      spin_until(3);
    }
    by_taskloop = 3;
#if __clang_major__ >= 20
#pragma omp taskloop num_tasks(strict : 1)
    for (int i = 0; i < 1; i++)
      by_taskloop = 4;
#endif
  }
}

int main(int count, __attribute__((unused)) char **arguments) {
  by_fork_and_join = by_teams = 1;
#pragma omp parallel num_threads(2)
  {
    const int me = omp_get_thread_num();
    by_nothing = me;
#pragma omp for nowait
    for (int i = 0; i < 2; i++)
      if (i == 0)
        after_nowait = 1;
    if (me == 0) {
#pragma omp critical(one)
      by_two_criticals = 1;
      by_flush = 1;
#pragma omp flush
      raise_flag(9);
    } else {
      after_nowait = by_fork_and_join = by_barrier = around_inner_region = 2;
#pragma omp critical(other)
      by_two_criticals = 2;
      spin_until(9);
#pragma omp flush
      by_flush = 2;
#pragma omp parallel if (arguments[count] != NULL)
      {
#pragma omp barrier
      }
    }
#pragma omp barrier
    between_barriers = me;
    if (me == 0)
      by_barrier = around_inner_region = 1;
#pragma omp barrier
    int chosen = 0;
#pragma omp single copyprivate(chosen)
    chosen = me, by_copyprivate = 1;
    if (me != chosen)
      by_copyprivate = 2;
  }
  by_fork_and_join = 3;
  locks();
  tasks();
#pragma omp teams num_teams(2)
#pragma omp distribute
  for (int i = 0; i < 2; i++)
    if (i == 1)
      by_teams = 2;
  by_teams = 3;
  if (loops(10 * count) != 6 * 55)
    return 1;

  EXPECT_WRITES(ordered, by_fork_and_join);
  EXPECT_WRITES(ordered, by_barrier);
  EXPECT_WRITES(ordered, around_inner_region);
  EXPECT_WRITES(ordered, by_loop_end);
  EXPECT_WRITES(ordered, by_critical);
  EXPECT_WRITES(ordered, by_hinted_critical);
  EXPECT_WRITES(ordered, by_lock);
  EXPECT_WRITES(ordered, by_nest_lock);
  EXPECT_WRITES(ordered, by_ordered);
  EXPECT_WRITES(ordered, by_copyprivate);
  EXPECT_WRITES(ordered, by_task);
  EXPECT_WRITES(ordered, by_dependence);
  EXPECT_WRITES(ordered, by_taskloop);
  EXPECT_WRITES(ordered, by_flush);
  EXPECT_WRITES(ordered, by_teams);
  EXPECT_WRITES(ordered, by_cancellable_barrier);
  EXPECT_WRITES(unordered, by_nothing);
  EXPECT_WRITES(unordered, after_nowait);
  EXPECT_WRITES(unordered, by_two_criticals);
  EXPECT_WRITES(unordered, between_barriers);
}
