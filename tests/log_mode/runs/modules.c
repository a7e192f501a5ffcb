// Objects and libraries share one log, whether or not main is instrumented, and the program's own hook replaces it.
// RUN: %fresh && %cc -O2 -fPIC -DPART=first -DVALUE=0xa1 -c %s -o first.o
// RUN: %cc -O2 -fPIC -DPART=second -DVALUE=0xa2 -shared %s -o libsecond.so
// RUN: %cc -O2 %s first.o ./libsecond.so -o program && ./program && FileCheck %s < memory-traces.log
// RUN: clang -O2 %s first.o ./libsecond.so -o program && ./program && FileCheck %s < memory-traces.log
// RUN: rm memory-traces.log
// RUN: for lto in -fno-lto -flto -flto=thin; do \
// RUN:   %cc -O2 $lto -DOWN_HOOK %s first.o ./libsecond.so -o program && ./program | FileCheck %s || exit 1; done
// RUN: test ! -e memory-traces.log

// CHECK: value 0xa1
// CHECK-NEXT: value 0xa2
// CHECK-NEXT: value 0xa1
// CHECK-NOT: value
#include <stdio.h>

#ifdef PART
static volatile int cell;
void PART(void) { cell = VALUE; }
#else
void first(void);
void second(void);

int main(void) {
  first();
  second();
  first();
}
#endif

#ifdef OWN_HOOK
void _TraceMemory(void *address, unsigned long value, int isLoad) {
  printf("%p value %#lx %d\n", address, value, isLoad);
}
#endif
