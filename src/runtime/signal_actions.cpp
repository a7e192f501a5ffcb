#include "runtime/signal_actions.h"

#include "runtime/core/atomic_lock.h"
#include "runtime/core/fork.h"
#include "runtime/core/handlers.h"
#include "runtime/core/process.h"
#include "runtime/core/registry.h"
#include "runtime/faults.h"

#include <algorithm>
#include <array>

/// The C library's own sigaction.
extern "C" int __sigaction(int, const struct sigaction *, struct sigaction *);

namespace memreel::runtime {
namespace {

using Action = struct sigaction;
using Handler = void (*)(int, siginfo_t *, void *);

constexpr std::array kFatalSignals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS};

/// What the kernel does not hold of the program's action. It has the mask and the flags.
struct ProgramAction {
  std::atomic<Handler> handler;
  std::atomic<bool> runsOnce;
  int addedFlags;
  Action byDefault; // while onFatalSignal stands in for it
};
std::array<ProgramAction, NSIG> programActions;

bool isFatal(int signal) { return std::ranges::find(kFatalSignals, signal) != kFatalSignals.end(); }

/// Whether a sandbox lets onFatalSignal hand the signal back to the kernel. A SIGSEGV needs no system call for that.
template <class Allows>
bool canEndBy(int signal, Allows allows) {
  return signal == SIGSEGV ||
         (allows(describeCall(SYS_rt_sigaction, signal)) && allows(describeCall(SYS_getpid)) &&
          allows(describeCall(SYS_gettid)) && allows(describeCall(SYS_tgkill, process.pid, process.pid, signal)) &&
          allows(describeCall(SYS_rt_sigreturn)));
}

bool maySetAction(int signal) { return sandboxAllows(describeCall(SYS_rt_sigaction, signal)); }

bool raiseAgain(int signal, siginfo_t *info) {
  const Action byDefault{};
  if (!maySetAction(signal) || !sandboxAllows(describeCall(SYS_rt_sigreturn)) ||
      __sigaction(signal, &byDefault, nullptr) != 0)
    return false;
  const long pid = systemCall(SYS_getpid);
  const long thread = systemCall(SYS_gettid);
  // qemu would take a queued fault for one of its own.
  return (!isEmulated() && systemCall(SYS_rt_tgsigqueueinfo, pid, thread, signal, info) == 0) ||
         systemCall(SYS_tgkill, pid, thread, signal) == 0;
}

/// Notes how the thread stopped. The signal comes again as this returns, so the core dump is as it would have been.
void onFatalSignal(int signal, siginfo_t *info, void *opaque) {
  auto &context = *static_cast<ucontext_t *>(opaque);
  if (!borrowsAddressSpace() && threadHasStarted())
    runningThread().slot().stop = describeStop(runningThread(), *info, context);
  sigdelset(&context.uc_sigmask, signal);
  if (raiseAgain(signal, info) || (signal != SIGSEGV && isSynchronous(*info)))
    return;
  // A fault while SIGSEGV is blocked ends the process.
  volatile int *volatile nowhere = nullptr;
  *nowhere = 0; // NOLINT(clang-analyzer-core.NullDereference)
}

void catchIfFatal(int signal) {
  Action current{};
  if (!isFatal(signal) || !maySetAction(signal) || !canEndBy(signal, sandboxAllows) ||
      __sigaction(signal, nullptr, &current) != 0 || current.sa_handler != SIG_DFL)
    return;
  programActions[signal].byDefault = current;
  Action catching{};
  catching.sa_sigaction = onFatalSignal;
  catching.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigfillset(&catching.sa_mask);
  __sigaction(signal, &catching, nullptr);
}

/// The kernel puts the context on the handler's stack, above all of its frames.
StackRange handlerStackOf(const ucontext_t &context) {
  const auto top = reinterpret_cast<uint64_t>(&context);
  const auto alternate = reinterpret_cast<uint64_t>(context.uc_stack.ss_sp);
  return {top - alternate < context.uc_stack.ss_size ? alternate : 0, top};
}

/// A handler that takes one argument ignores the others.
void onSignal(int signal, siginfo_t *info, void *opaque) {
  const Handler handler = programActions[signal].handler;
  if (programActions[signal].runsOnce && isFatal(signal) && !borrowsAddressSpace()) {
    const ProcessLock lock;
    catchIfFatal(signal);
  }
  if (!threadHasStarted() || runningThread().isSpare)
    return handler(signal, info, opaque);

  if (!BlockedSignals::areActive())
    noticeFork();
  auto &context = *static_cast<ucontext_t *>(opaque);
  if (!isSynchronous(*info) && !programActions[signal].runsOnce && postponeSignal(runningThread(), *info, context))
    return;
  const uint64_t instruction = instructionOf(context);
  Interruption interruption(stackPointerOf(context), handlerStackOf(context),
                            isSynchronous(*info) ? describeStop(runningThread(), *info, context) : format::Stop{});
  handler(signal, info, opaque);
  interruption.end(signal, instructionOf(context) != instruction);
}

bool isProgramHandler(const Action &action) {
  return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN && action.sa_sigaction != onSignal &&
         action.sa_sigaction != onFatalSignal;
}

Action programViewOf(int signal, Action action) {
  const ProgramAction &program = programActions[signal];
  if (action.sa_sigaction == onFatalSignal)
    action = program.byDefault;
  // SA_RESETHAND resets the handler and leaves the flags.
  if (action.sa_sigaction == onSignal || action.sa_handler == SIG_DFL)
    action.sa_flags &= ~program.addedFlags;
  if (action.sa_sigaction == onSignal)
    action.sa_sigaction = program.handler;
  return action;
}

int install(int signal, Action action) {
  ProgramAction &program = programActions[signal];
  program.addedFlags = 0;
  if (isProgramHandler(action)) {
    program.handler = action.sa_sigaction;
    program.runsOnce = (action.sa_flags & SA_RESETHAND) != 0;
    program.addedFlags = SA_SIGINFO & ~action.sa_flags;
    action.sa_sigaction = onSignal;
    action.sa_flags |= SA_SIGINFO;
  }
  const int result = __sigaction(signal, &action, nullptr);
  catchIfFatal(signal);
  return result;
}

__attribute__((constructor(101))) void catchFatalSignals() {
  if (!hasSession())
    return;
  const ProcessLock lock;
  for (const int signal : kFatalSignals)
    catchIfFatal(signal);
}

} // namespace

void fitSignalActionsTo(const NewFilter &filter) {
  for (const int signal : kFatalSignals) {
    Action current{};
    if (!canEndBy(signal, [&](const SystemCall &call) { return filter.allows(call); }) && maySetAction(signal) &&
        __sigaction(signal, nullptr, &current) == 0 && current.sa_sigaction == onFatalSignal)
      __sigaction(signal, &programActions[signal].byDefault, nullptr);
  }
}

int changeSignalAction(int signal, const Action *action, Action *previous) {
  if (signal <= 0 || signal >= NSIG || !hasSession())
    return __sigaction(signal, action, previous);
  const Action wanted = action ? *action : Action{};
  Action before{};
  int result = 0;
  if (borrowsAddressSpace()) {
    // The child's actions are its own, but the table is its parent's.
    result = __sigaction(signal, action, &before);
    before = programViewOf(signal, before);
  } else {
    const ProcessLock lock;
    result = __sigaction(signal, nullptr, &before);
    before = programViewOf(signal, before);
    if (result == 0 && action)
      result = install(signal, wanted);
  }
  if (result == 0 && previous)
    *previous = before;
  return result;
}

} // namespace memreel::runtime
