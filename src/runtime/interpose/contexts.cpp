// Calls that start another flow of control without the C library's fork handlers or a new thread's own variables.
#include "runtime/core/fork.h"
#include "runtime/core/handlers.h"
#include "runtime/core/stream.h"
#include "runtime/heap_notes.h"
#include "runtime/interpose/next.h"

#include <cstdarg>

namespace memreel::runtime {
namespace {

struct ChildStart {
  int (*function)(void *);
  void *argument;
};

int startChild(void *opaque) {
  noticeFork();
  const auto *start = static_cast<const ChildStart *>(opaque);
  return start->function(start->argument);
}

} // namespace

MEMREEL_EXPORT pid_t MEMREEL_WRAPPER(_Fork)() noexcept {
  const pid_t child = MEMREEL_NEXT(_Fork)();
  if (child == 0)
    noticeFork();
  return child;
}

MEMREEL_EXPORT int MEMREEL_WRAPPER(clone)(int (*function)(void *), void *stack, int flags, void *argument,
                                          ...) noexcept {
  va_list rest;
  va_start(rest, argument);
  auto *parentId = va_arg(rest, pid_t *);
  void *threadPointer = va_arg(rest, void *);
  auto *childId = va_arg(rest, pid_t *);
  va_end(rest);

  const bool runsAlongside = (flags & CLONE_VM) && !(flags & CLONE_VFORK);
  if (function && !runsAlongside) {
    ChildStart start{function, argument};
    return MEMREEL_NEXT(clone)(startChild, stack, flags, &start, parentId, threadPointer, childId);
  }
  // Parent and child will find the same state through the same thread-local variable.
  if (Thread *thread = function && !(flags & CLONE_SETTLS) ? recordedThread() : nullptr) {
    thread->slot().stop.kind = format::StopKind::Derailed;
    finishStream(*thread);
  }
  return MEMREEL_NEXT(clone)(function, stack, flags, argument, parentId, threadPointer, childId);
}

MEMREEL_EXPORT int MEMREEL_WRAPPER(swapcontext)(ucontext_t *from, const ucontext_t *to) noexcept {
  if (threadHasStarted()) {
    leaveHandlersOutside(runningThread(), reinterpret_cast<uint64_t>(__builtin_frame_address(0)));
    suspendHandlers(runningThread());
  }
  // A context may be resumed more than once, so no frame of ours may be part of it.
  [[clang::musttail]] return MEMREEL_NEXT(swapcontext)(from, to);
}

} // namespace memreel::runtime
