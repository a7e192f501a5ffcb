// Checks that a timer signal whose handler runs traced code thousands of times inside a hot loop loses nothing.
//
// flags: -fbracket-depth=1024
// also: static
#include "../expect.h"
#include <signal.h>
#include <sys/time.h>

enum { TICKS = 3000, MAX_ROUNDS = 100000, FIRST_TICK = 0x881000 };
volatile uint64_t input = 0x88aabbccddeeff01, output, ring[8];
volatile uint32_t ticks, in_handler;

// Spends time between two accesses without making more, so that most signals arrive there.
#define MIX1(x) (~0ull / ((x) >> 40 | 1) * 0x9e3779b97f4a7c15)
#define MIX4(x) MIX1(MIX1(MIX1(MIX1(x))))
#define MIX16(x) MIX4(MIX4(MIX4(MIX4(x))))
#define MIX(x) MIX16(MIX16(MIX16(MIX16(MIX16(MIX16(MIX16(MIX16(x))))))))

static void on_tick(int number) {
  in_handler = FIRST_TICK + ticks;
  if (++ticks == TICKS)
    signal(number, SIG_IGN);
}

int main(void) {
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_tick, .sa_flags = SA_RESTART}, 0);
  REQUIRE(setitimer(ITIMER_REAL, &(struct itimerval){{0, 30}, {0, 30}}, 0) == 0);
  long rounds = 0;
  do {
    for (int i = 0; i < 8; i++) {
      ring[i] = 0x8820 + i;
      output = MIX(input);
    }
    rounds += 8;
  } while (ticks < TICKS && rounds < MAX_ROUNDS);
  while (ticks < TICKS)
    usleep(1000);
  setitimer(ITIMER_REAL, &(struct itimerval){0}, 0);

  EXPECT_READ(input, 0x88aabbccddeeff01, rounds);
  EXPECT_WRITE(output, output, rounds);
  for (int i = 0; i < 8; i++)
    EXPECT_WRITE(ring[i], 0x8820 + i, rounds / 8);
  for (int i = 0; i < TICKS; i++)
    EXPECT_WRITE(in_handler, FIRST_TICK + i, 1);
  EXPECT_LAST(ticks, TICKS);
}
