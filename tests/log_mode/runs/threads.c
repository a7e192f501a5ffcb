// Threads that a timer keeps interrupting lose no line, and each thread's lines stay in order.
// RUN: %fresh && %cc -O2 -pthread %s -o program && ./program > ticks
// RUN: printf '%%x\n' $(seq 1 50000) > expected
// RUN: for t in a b c d; do sed -n "s/.*Wrote value 0x${t}0000*\([0-9a-f]*\) .*/\1/p" memory-traces.log \
// RUN:   | cmp - expected || exit 1; done
// RUN: test $(grep -c 'Wrote value 0xf00d ' memory-traces.log) = $(cat ticks)
//
// RUN: rm memory-traces.log && MEMREEL_LOG_PER_THREAD=1 ./program && test ! -e memory-traces.log
// RUN: for t in a b c d; do sed -n "s/.*Wrote value 0x[a-d]0000*\([0-9a-f]*\) .*/\1/p" \
// RUN:   $(grep -l "Wrote value 0x${t}0000001 " memory-traces.*.*.log) \
// RUN:   | cmp - expected || exit 1; done
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

static _Thread_local volatile uint64_t cell;
static _Atomic int ticks;

static void tick(int number) {
  (void)number;
  cell = 0xf00d;
  ticks++;
}

static void *count(void *base) {
  for (uintptr_t i = 1; i <= 50000; i++)
    cell = (uintptr_t)base + i;
  return NULL;
}

int main(void) {
  signal(SIGALRM, tick);
  ualarm(200, 200);
  pthread_t threads[4];
  for (uintptr_t i = 0; i < 4; i++)
    pthread_create(&threads[i], NULL, count, (void *)((0xa + i) << 28));
  for (int i = 0; i < 4; i++)
    pthread_join(threads[i], NULL);
  signal(SIGALRM, SIG_IGN);
  printf("%d\n", ticks);
}
