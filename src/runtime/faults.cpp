#include "runtime/faults.h"

namespace memreel::runtime {
namespace {

using format::FaultAccess;

#if defined(__x86_64__)

FaultAccess accessOf(const ucontext_t &context) {
  constexpr greg_t kPageFault = 14;
  constexpr greg_t kWriteBit = 2;
  const greg_t *registers = context.uc_mcontext.gregs;
  if (registers[REG_TRAPNO] != kPageFault)
    return FaultAccess::Unknown;
  return registers[REG_ERR] & kWriteBit ? FaultAccess::Write : FaultAccess::Read;
}

#else

FaultAccess accessOf(const ucontext_t &context) {
  constexpr uint64_t kDataAbort = 0x24;
  constexpr uint64_t kWriteBit = 1U << 6;
  const uint8_t *records = context.uc_mcontext.__reserved;
  for (size_t at = 0; at + sizeof(esr_context) <= sizeof context.uc_mcontext.__reserved;) {
    const auto *record = reinterpret_cast<const esr_context *>(records + at);
    if (record->head.size == 0)
      break;
    if (record->head.magic == ESR_MAGIC && (record->esr >> 26 & 0x3f) == kDataAbort)
      return record->esr & kWriteBit ? FaultAccess::Write : FaultAccess::Read;
    at += record->head.size;
  }
  return FaultAccess::Unknown;
}

#endif

} // namespace

#if defined(__x86_64__)
uint64_t instructionOf(const ucontext_t &context) { return context.uc_mcontext.gregs[REG_RIP]; }
uint64_t stackPointerOf(const ucontext_t &context) { return context.uc_mcontext.gregs[REG_RSP]; }
#else
uint64_t instructionOf(const ucontext_t &context) { return context.uc_mcontext.pc; }
uint64_t stackPointerOf(const ucontext_t &context) { return context.uc_mcontext.sp; }
#endif

bool isSynchronous(const siginfo_t &info) {
  const int signal = info.si_signo;
  return info.si_code > 0 && (signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL ||
                              signal == SIGTRAP || signal == SIGSYS);
}

format::Stop describeStop(Thread &thread, const siginfo_t &info, const ucontext_t &context) {
  format::Stop stop{};
  stop.signal = info.si_signo;
  stop.instruction = instructionOf(context);
  stop.stackPointer = stackPointerOf(context);
  if (!isSynchronous(info)) {
    // A crash handler raises the signal again, and it arrives as the handler returns.
    const format::Stop &handled = thread.handledFault;
    const bool raisedAgain = handled.signal == stop.signal && handled.instruction == stop.instruction &&
                             thread.handledFaultTick == thread.slot().progress;
    return raisedAgain ? handled : stop;
  }
  if (info.si_signo != SIGSEGV && info.si_signo != SIGBUS)
    return stop;
  const bool hasAddress = info.si_code != SI_KERNEL;
  stop.faultAddress = hasAddress ? reinterpret_cast<uint64_t>(info.si_addr) : 0;
  stop.access = hasAddress ? accessOf(context) : FaultAccess::NoAddress;
  const bool failedFetch = hasAddress && stop.faultAddress == stop.instruction;
  if (thread.slot().announced == 0 && !failedFetch)
    stop.kind = format::StopKind::Fault;
  return stop;
}

} // namespace memreel::runtime
