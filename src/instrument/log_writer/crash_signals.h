// Catches the signals of a crash, where the program has left them alone, so that buffered lines can be written first.
#pragma once

#include "system_calls.h"

#include <stdint.h>

// These have glibc's layouts, which are the same on both architectures.

typedef struct {
  int number;
  int error;
  int code; // above zero if an instruction caused it
} SignalInfo;

typedef void SignalHandler(int signal, SignalInfo *info, void *context);

typedef struct {
  SignalHandler *handler; // null for the default action
  uint64_t mask[16];
  int flags;
  void (*restorer)(void);
} SignalAction;

typedef struct {
  void *start;
  int flags;
  uint64_t bytes;
} SignalStack;

// Neither the program nor memreel's runtime stands in front of this name.
__attribute__((weak)) int __sigaction(int signal, const SignalAction *action, SignalAction *previous);

enum { kIllegal = 4, kTrap, kAbort, kBusError, kArithmetic, kSegmentation = 11, kBadSystemCall = 31 };
enum { kWithInfo = 4, kOnSignalStack = 0x08000000, kStackDisabled = 2, kSignalStackBytes = 1 << 16 };

static const int kCrashSignals[] = {kIllegal, kTrap, kAbort, kBusError, kArithmetic, kSegmentation, kBadSystemCall};
static _Alignas(16) char signalStack[kSignalStackBytes];

static void replaceCrashHandlers(SignalHandler *from, SignalHandler *to) {
  static SignalAction current, wanted;
  wanted.handler = to;
  wanted.mask[0] = to ? UINT64_MAX : 0;
  wanted.flags = to ? kWithInfo | kOnSignalStack : 0;
  for (unsigned i = 0; __sigaction && i < sizeof kCrashSignals / sizeof *kCrashSignals; i++)
    if (__sigaction(kCrashSignals[i], 0, &current) == 0 && current.handler == from)
      __sigaction(kCrashSignals[i], &wanted, 0);
}

// Lets the handler run when the calling thread's stack has overflowed.
static void offerSignalStack(void) {
  SignalStack stack = {0, 0, 0};
  systemCall(kSigaltstack, 0, (long)&stack, 0, 0);
  if (stack.flags & kStackDisabled)
    systemCall(kSigaltstack, (long)&(SignalStack){signalStack, 0, sizeof signalStack}, 0, 0, 0);
}

// Its memory goes if this module is unloaded.
static void withdrawSignalStack(void) {
  SignalStack stack = {0, 0, 0};
  systemCall(kSigaltstack, 0, (long)&stack, 0, 0);
  if (stack.start == signalStack)
    systemCall(kSigaltstack, (long)&(SignalStack){0, kStackDisabled, 0}, 0, 0, 0);
}

// Has the signal take its course once the handler returns. An instruction that faulted does so again by itself.
static void endBySignal(int signal, const SignalInfo *info) {
  static const SignalAction byDefault;
  __sigaction(signal, &byDefault, 0);
  if (info->code <= 0 || signal == kTrap || signal == kBadSystemCall)
    systemCall(kTgkill, systemCall(kGetpid, 0, 0, 0, 0), systemCall(kGettid, 0, 0, 0, 0), signal, 0);
}
