#include <setjmp.h>
#include <signal.h>

static sigjmp_buf failed;

static void on_fault(int number) { siglongjmp(failed, number); }

void repeat_guarded(void (*function)(void), int times) {
  signal(SIGSEGV, on_fault);
  for (volatile int i = 0; i < times; i++)
    if (!sigsetjmp(failed, 1))
      function();
}
