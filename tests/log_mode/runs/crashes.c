// The log holds everything up to a crash, which still ends the program by its own signal.
// RUN: %fresh && %cc -O1 %s -o program && ulimit -c 0
// RUN: not --crash ./program fault && FileCheck %s < memory-traces.log
// RUN: not --crash ./program division && FileCheck %s < memory-traces.log
// RUN: not --crash ./program trap && FileCheck %s < memory-traces.log
// RUN: not --crash ./program library && FileCheck %s < memory-traces.log
// RUN: not --crash ./program overflow && FileCheck %s < memory-traces.log
// CHECK: Wrote value 0xabcdef
//
// Nothing is written through a symbolic link.
// RUN: echo precious > other && ln -sf other memory-traces.log
// RUN: ./program none 2>&1 | FileCheck %s --check-prefix=LINK
// RUN: grep -x precious other && not grep value other
// LINK: memreel: cannot write {{.*}}/memory-traces.log {{.*}} symbolic link
#include <signal.h>
#include <stdlib.h>

volatile int last;
volatile int *volatile nowhere;

__attribute__((disable_sanitizer_instrumentation, noinline)) static void overflow(volatile char *outer) {
  volatile char here[256];
  here[0] = *outer;
  if (here[0] != 0)
    overflow(here);
  here[1] = 0;
}

// AArch64 does not trap on a division by zero.
__attribute__((disable_sanitizer_instrumentation, noinline)) static void divide(int by) {
  last = last / by;
  raise(SIGFPE);
}

int main(int argc, char **argv) {
  const char kind = argv[argc - 1][0];
  last = 0xabcdef;
  if (kind == 'f')
    *nowhere = 1;
  else if (kind == 'd')
    divide(argc - 2);
  else if (kind == 't')
    __builtin_trap();
  else if (kind == 'l')
    free((char *)argv[0] + argc - 1);
  else if (kind == 'o')
    overflow(argv[0]);
}
