#include "runtime/core/signal_stack.h"

namespace memreel::runtime {
namespace {

// Roomy, since a handler that asks for an alternate stack, in a thread that has set none, runs here too.
constexpr size_t kStackBytes = 2U << 20;

} // namespace

void offerSignalStack(Thread &thread) {
  stack_t stack;
  stack.ss_flags = 0;
  systemCall(SYS_sigaltstack, nullptr, &stack);
  if (thread.isSpare || !(stack.ss_flags & SS_DISABLE))
    return;
  uint8_t *&memory = thread.outermost().carrier.signalStack;
  if (!memory)
    memory = mapPrivate(kStackBytes);
  stack.ss_sp = memory;
  stack.ss_flags = 0;
  stack.ss_size = kStackBytes;
  if (memory)
    systemCall(SYS_sigaltstack, &stack, nullptr);
}

bool isOfferedSignalStack(Thread &thread, const stack_t &stack) {
  return stack.ss_sp && stack.ss_sp == thread.outermost().carrier.signalStack;
}

} // namespace memreel::runtime
