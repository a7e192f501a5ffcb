#include <stdint.h>

struct Limit {
  int min, max;
};
struct Config {
  char title[8];
  struct Limit limits[3];
  uint32_t grid[2][3];
  unsigned ready : 1, level : 3;
  long gap;
  unsigned alone : 5;
  union {
    double real;
    short small;
  } as;
  struct {
    float inner;
  };
};
extern struct Config config;

void *xmalloc(unsigned long bytes);
/* The optimiser cannot see through it, so what it is given stays in memory and is up to date. */
void keep(const void *pointer);
