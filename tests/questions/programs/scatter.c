// Untraced code changes every other byte of an array, in a program that has had a second thread.
#include <pthread.h>
#include <string.h>

enum { kBytes = 600 };

volatile char bytes[kBytes];
volatile int sink;
static void *(*volatile untracedFill)(void *, int, size_t) = memset;

static void *clear(void *unused) {
  for (int i = 0; i < kBytes; i++)
    bytes[i] = 0;
  return unused;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, clear, NULL);
  pthread_join(thread, NULL);
  for (int i = 0; i < kBytes; i += 2) {
    untracedFill((char *)&bytes[i], 1, 1);
    sink = bytes[i] != 0;
  }
  return 0;
}
