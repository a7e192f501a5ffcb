// Every way to set a signal's action. The C library's older ones do not go through its exported sigaction.
#include "runtime/core/process.h"
#include "runtime/core/signal_stack.h"
#include "runtime/interpose/next.h"
#include "runtime/signal_actions.h"

#include <cerrno>

namespace memreel::runtime {
namespace {

/// The signals that siginterrupt has told not to restart system calls.
sigset_t interrupting;

sighandler_t setHandler(int signal, sighandler_t handler, unsigned flags, bool masksItself) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = static_cast<int>(flags);
  if (handler == SIG_ERR || (masksItself && sigaddset(&action.sa_mask, signal) != 0)) {
    errno = EINVAL;
    return SIG_ERR;
  }
  return changeSignalAction(signal, &action, &action) == 0 ? action.sa_handler : SIG_ERR;
}

sighandler_t setLastingHandler(int signal, sighandler_t handler) {
  return setHandler(signal, handler, sigismember(&interrupting, signal) == 1 ? 0 : SA_RESTART, true);
}

sighandler_t setHandlerForOnce(int signal, sighandler_t handler) {
  return setHandler(signal, handler, SA_RESETHAND | SA_NODEFER | SA_INTERRUPT, false);
}

} // namespace

MEMREEL_EXPORT int MEMREEL_WRAPPER(sigaction)(int signal, const struct sigaction *action,
                                              struct sigaction *previous) noexcept {
  return changeSignalAction(signal, action, previous);
}

MEMREEL_EXPORT sighandler_t MEMREEL_WRAPPER(signal)(int signal, sighandler_t handler) noexcept {
  return setLastingHandler(signal, handler);
}

MEMREEL_EXPORT sighandler_t MEMREEL_WRAPPER(bsd_signal)(int signal, sighandler_t handler) noexcept {
  return setLastingHandler(signal, handler);
}

MEMREEL_EXPORT sighandler_t MEMREEL_WRAPPER(ssignal)(int signal, sighandler_t handler) noexcept {
  return setLastingHandler(signal, handler);
}

MEMREEL_EXPORT sighandler_t MEMREEL_WRAPPER(sysv_signal)(int signal, sighandler_t handler) noexcept {
  return setHandlerForOnce(signal, handler);
}

/// What `signal` means in strict ISO C.
MEMREEL_EXPORT sighandler_t MEMREEL_WRAPPER(__sysv_signal)(int signal, sighandler_t handler) noexcept {
  return setHandlerForOnce(signal, handler);
}

MEMREEL_EXPORT sighandler_t MEMREEL_WRAPPER(sigset)(int signal, sighandler_t handler) noexcept {
  sigset_t only{};
  sigset_t blocked{};
  if (sigaddset(&only, signal) != 0)
    return SIG_ERR;
  struct sigaction previous{};
  if (handler != SIG_HOLD)
    previous.sa_handler = setHandler(signal, handler, 0, false);
  else if (changeSignalAction(signal, nullptr, &previous) != 0)
    return SIG_ERR;
  if (previous.sa_handler == SIG_ERR || sigprocmask(handler == SIG_HOLD ? SIG_BLOCK : SIG_UNBLOCK, &only, &blocked))
    return SIG_ERR;
  return sigismember(&blocked, signal) ? SIG_HOLD : previous.sa_handler;
}

MEMREEL_EXPORT int MEMREEL_WRAPPER(siginterrupt)(int signal, int interrupts) noexcept {
  struct sigaction action{};
  if (changeSignalAction(signal, nullptr, &action) != 0)
    return -1;
  (interrupts ? sigaddset : sigdelset)(&interrupting, signal);
  action.sa_flags = interrupts ? action.sa_flags & ~SA_RESTART : action.sa_flags | SA_RESTART;
  return changeSignalAction(signal, &action, nullptr);
}

MEMREEL_EXPORT int MEMREEL_WRAPPER(sigaltstack)(const stack_t *stack, stack_t *previous) noexcept {
  if (const long result =
          rawSystemCall(SYS_sigaltstack, reinterpret_cast<long>(stack), reinterpret_cast<long>(previous), 0, 0, 0, 0);
      result < 0) {
    errno = static_cast<int>(-result);
    return -1;
  }
  if (hasSession() && threadHasStarted()) {
    if (previous && isOfferedSignalStack(runningThread(), *previous))
      *previous = {.ss_sp = nullptr, .ss_flags = SS_DISABLE, .ss_size = 0};
    if (stack)
      offerSignalStack(runningThread());
  }
  return 0;
}

} // namespace memreel::runtime
