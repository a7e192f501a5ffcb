// Nothing is lost or repeated before main, across fork, closed descriptors and a change of directory, or after main.
// RUN: %fresh && %cc -O2 %s -o program && echo stale > memory-traces.log && ./program
// RUN: FileCheck %s --implicit-check-not=stale --implicit-check-not='value 0xabcde' < memory-traces.log
// RUN: %cc -O0 -static %s -o program && ./program
// RUN: FileCheck %s --implicit-check-not='value 0xabcde' < memory-traces.log
// RUN: %if aarch64 %{ %cc --target=aarch64-linux-gnu -O2 -static %s -o program && qemu-aarch64 ./program %}
// RUN: FileCheck %s --implicit-check-not='value 0xabcde' < memory-traces.log
#include <errno.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int stage;

// CHECK: Wrote value 0xabcde1
static void beforeLibc(void) { stage = 0xabcde1; }
__attribute__((used, section(".preinit_array"))) static void (*const earliest)(void) = beforeLibc;

// CHECK: Wrote value 0xabcde2
__attribute__((constructor(101))) static void construct(void) { stage = 0xabcde2; }

// CHECK: Wrote value 0xabcde3
// CHECK: Wrote value 0xabcde4
int main(void) {
  if (fork() == 0) {
    stage = 0xabcde3;
    _exit(0);
  }
  wait(NULL);
  closefrom(3);
  if (chdir("/") != 0)
    return 1;
  *(volatile int *)&errno = EDOM;
  for (int i = 0; i < 0x3000; i++)
    stage = 0x100000 + i;
  stage = 0xabcde4;
  return *(volatile int *)&errno != EDOM;
}

// CHECK: Wrote value 0xabcde5
__attribute__((destructor(101))) static void destruct(void) { stage = 0xabcde5; }
