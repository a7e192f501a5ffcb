// A library that an uninstrumented program opens twice keeps its lines, and leaves no fork handler behind.
// RUN: %fresh && %cc -O2 -fPIC -shared -DLIBRARY %s -o library.so && clang %s -o program && ./program
// RUN: FileCheck %s < memory-traces.log
// CHECK: Wrote value 0xa1
// CHECK-NEXT: Wrote value 0xa2
// CHECK-NOT: value
#include <dlfcn.h>
#include <unistd.h>

#ifdef LIBRARY
static volatile int cell;
void set(int value) { cell = value; }
#else
int main(void) {
  for (int value = 0xa1; value <= 0xa2; value++) {
    void *library = dlopen("./library.so", RTLD_NOW);
    ((void (*)(int))dlsym(library, "set"))(value);
    dlclose(library);
  }
  return fork() < 0;
}
#endif
