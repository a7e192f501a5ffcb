// Scenes for single questions. A comment in capitals names its line for the tests.
#include <memreel/memreel.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define SCENE __attribute__((noinline, optnone)) static void

enum Colour { Red, Green, Blue };
struct Node {
  int value;
  struct Node *next;
};
struct Config {
  char name[12];
  struct {
    int low, high;
  } limits[3];
  double ratio;
  enum Colour colour;
  unsigned open : 1, level : 3;
};

struct Config config;
struct Node *list, *dangling;
int *grown, *fresh;
int parsed, countdown, paused, initialised = 77, untouched, flag;
uint64_t word;
char spelled[16], backwards[16];
float single;
short narrow;
int copied[8];
int large[100000];
volatile long sink;

SCENE configure(void) {
  strcpy(config.name, "alpha");  // NAME
  config.limits[1].low = -5;     // LOW
  config.limits[1].high = 40000; // HIGH
  config.ratio = 0.1;            // RATIO
  config.colour = Blue;          // COLOUR
  config.level = 5;              // LEVEL
  config.open = 1;               // OPEN
  memreel_mark("configured");
  config.limits[1].low = 6; // LOW_AGAIN
}

SCENE overlap(void) {
  word = 0x1111111111111111;       // WHOLE
  ((uint16_t *)&word)[1] = 0x2222; // MIDDLE
}

static int (*volatile untracedScan)(const char *, const char *, ...) = sscanf; // has no model
SCENE scan(void) {
  parsed = 1;    // BEFORE_SCAN
  sink = parsed; // LAST_OLD
  untracedScan("42", "%d", &parsed);
  sink = parsed; // FIRST_NEW
  sink = parsed + initialised;
}

SCENE count(void) {
  for (countdown = 3; countdown > -3;)
    countdown--; // DOWN
}

SCENE allocate(void) {
  list = malloc(sizeof *list);
  list->next = malloc(sizeof *list); // ALLOCATE
  list->next->value = 7;             // SECOND
  dangling = list->next;
  memreel_mark("linked");
  free(list->next);    // RELEASE
  dangling->value = 8; // AFTER_FREE
}

SCENE resize(void) {
  grown = malloc(200 * sizeof *grown);
  grown[10] = 11;                              // KEPT
  grown = realloc(grown, 100 * sizeof *grown); // NOLINT(bugprone-suspicious-realloc-usage)
  sink = grown[0] & 0;
  int *old = malloc(20 * sizeof *old);
  old[10] = 12; // EARLIER_OWNER
  free(old);
  fresh = malloc(20 * sizeof *fresh); // FRESH
  fresh[0] = 13;
}

SCENE values(void) {
  const char *from = "needle";
  for (int i = 0; from[i]; i++)
    spelled[i] = from[i]; // SPELL
  for (int i = 5; i >= 0; i--)
    backwards[i] = spelled[i]; // BACKWARDS
  single = 0.1F;               // SINGLE
  narrow = -5;                 // NARROW
  const int source[8] = {0, 0, 0, 123456789};
  memcpy(copied, source, sizeof copied); // COPY
  large[5] = 1;
  large[90000] = 2; // LARGE
}

SCENE local(void) {
  int mine = 31; // LOCAL
  sink = mine;
}

SCENE reuseStack(void) {
  int other = 32;
  sink = other;
}

static void onSignal(int number) { flag = number; } // HANDLER

SCENE interrupt(void) {
  flag = 1;
  signal(SIGUSR1, onSignal);
  raise(SIGUSR1);
}

SCENE takeBreak(void) {
  paused = 1; // BEFORE_PAUSE
  memreel_stop();
  for (int i = 0; i < 100; i++)
    paused = 2;
  memreel_start();
  sink = 0;
}

SCENE getKilled(void) {
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
  const struct itimerspec soon = {.it_value.tv_nsec = 2000000};
  timer_t timer = 0;
  timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer);
  timer_settime(timer, 0, &soon, NULL);
  for (;;)
    sink = 5;
}

int main(int argc, char **argv) {
  configure(); // CONFIGURE
  overlap();
  scan();
  count();
  allocate();
  resize();
  values();
  local();
  reuseStack();
  interrupt();
  if (argc > 1 && strcmp(argv[1], "pause") == 0)
    takeBreak();
  if (argc > 1 && strcmp(argv[1], "kill") == 0)
    getKilled();
  return 0;
}
