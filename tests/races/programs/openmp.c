#include "scenario.h"

int omp_get_thread_num(void);
// clang calls this, which a runtime older than itself lacks.
void __kmpc_dispatch_deinit(void *where __attribute__((unused)), int thread __attribute__((unused))) {}

long data, other, cells[64];

static void loop(void) {
#pragma omp parallel for num_threads(2) schedule(static)
  for (int i = 0; i < 62; ++i)
    cells[i] += cells[i + faulty] + 1; // race: loop
}

static void barrier(void) {
#pragma omp parallel num_threads(3)
  {
    const int own = omp_get_thread_num();
    cells[own] = 1; // race: barrier
    if (!faulty) {
#pragma omp barrier
    }
    sink = cells[(own + 1) % 3]; // race: barrier
  }
}

static void critical(void) {
#pragma omp parallel num_threads(2)
  if (faulty && omp_get_thread_num() == 0) {
#pragma omp critical(another)
    data += 2; // race: critical
  } else {
#pragma omp critical
    data += 1; // race: critical
  }
}

// In each of these, a task that waits for a turn makes sure that another thread runs its partner.

static void grandchild(void) {
#pragma omp parallel num_threads(3)
#pragma omp single
  {
#pragma omp taskgroup
    {
#pragma omp task
#pragma omp task
      {
        data = 1; // race: grandchild
        pass_turn();
      }
      await_turn(1);
      usleep(2000);
#pragma omp taskwait
      if (faulty)
        sink = data; // race: grandchild
    }
    other = data;
  }
}

static void dependence(void) {
  long *const named = faulty ? &other : &data;
#pragma omp parallel num_threads(3)
#pragma omp single
  {
#pragma omp task depend(out : data)
    {
      data = 1; // race: dependence
      pass_turn();
      await_turn(faulty ? 2 : 1);
    }
    await_turn(1);
#pragma omp task depend(in : named[0])
    {
      sink = data; // race: dependence
      pass_turn();
    }
  }
}

// The runtime reduces with atomics in a small team, and in a tree in a large one.
static void reductions(void) {
  for (int threads = 2; threads <= 8; threads += 6) {
#pragma omp parallel num_threads(threads)
    {
      long copied;
#pragma omp for reduction(+ : data) reduction(max : other)
      for (int i = 0; i < 64; ++i)
        data += i, other = i > other ? i : other;
#pragma omp single copyprivate(copied)
      copied = data;
#pragma omp for ordered schedule(static, 1)
      for (int i = 0; i < 16; ++i) {
#pragma omp ordered
        cells[0] += copied;
      }
    }
  }
}

static long fibonacci(int n) {
  long left, right;
  if (n < 2)
    return n;
#pragma omp task shared(left) if (n > 3)
  left = fibonacci(n - 1);
#pragma omp task shared(right) untied
  right = fibonacci(n - 2);
#pragma omp taskwait
  return left + right;
}

// The runtime gives the memory of one task to the next.
static void many_tasks(void) {
#pragma omp parallel num_threads(4)
#pragma omp single
  {
    data = fibonacci(14);
    for (int round = 0; round < 10; ++round) {
#pragma omp taskloop grainsize(2) lastprivate(other)
      for (int i = 0; i < 64; ++i)
        other = cells[i] += data + usleep(10);
      data = cells[round] + other;
    }
    for (int i = 1; i < 64; ++i) {
#pragma omp task depend(in : cells[i - 1]) depend(inout : cells[i])
      cells[i] += cells[i - 1] + usleep(10);
    }
  }
#pragma omp parallel for ordered(1) num_threads(4) schedule(static, 1)
  for (int i = 1; i < 64; ++i) {
#pragma omp ordered depend(sink : i - 1)
    cells[i] += cells[i - 1];
#pragma omp ordered depend(source)
  }
#pragma omp target nowait map(tofrom : cells)
  cells[63] += 1;
#pragma omp taskwait
  sink = cells[63];
}

static void nested(void) {
#pragma omp parallel num_threads(2)
  {
    long *const own = cells + 8 * omp_get_thread_num();
#pragma omp parallel num_threads(2)
    for (int round = 0; round < 5; ++round) {
      own[omp_get_thread_num()] = round;
#pragma omp barrier
      sink = own[!omp_get_thread_num()];
#pragma omp barrier
    }
    own[0] = own[1];
  }
}

int main(int count __attribute__((unused)), char **arguments) {
  static const struct Scenario scenarios[] = {SCENARIO(loop),       SCENARIO(barrier),    SCENARIO(critical),
                                              SCENARIO(grandchild), SCENARIO(dependence), SCENARIO(reductions),
                                              SCENARIO(many_tasks), SCENARIO(nested),     {NULL, NULL}};
  setenv("OMP_MAX_ACTIVE_LEVELS", "2", 1);
  setenv("OMP_WAIT_POLICY", "passive", 1);
  return run_scenario(arguments, scenarios);
}
