// An unbuffered log holds everything up to a crash, and nothing of the copy that faulted.
// RUN: %fresh && %cc -O2 %s -o program && ulimit -c 0 && not --crash env MEMREEL_LOG_UNBUFFERED=1 ./program
// RUN: FileCheck %s < memory-traces.log
//
// A log that cannot be written is reported once.
// RUN: rm memory-traces.log && mkdir memory-traces.log && ./program survive 2>&1 | FileCheck %s --check-prefix=ERROR
// ERROR: memreel: cannot write {{.*}}/memory-traces.log (errno 21)
// ERROR-NOT: memreel
#include <string.h>

char source[64];
char *volatile nowhere;

int main(int argc, char **argv) {
  (void)argv;
  // CHECK: Wrote value 0x8
  // CHECK-NEXT: Read value 0x8
  // CHECK-NOT: value
  nowhere = (char *)8;
  if (argc == 1)
    memcpy(nowhere, source, sizeof source);
}
