// The default _TraceMemory. It is compiled to bitcode, and log mode copies it into every module.
//
// Threads and signal handlers add entries to one batch without a lock, so a handler that never returns blocks no
// one. Whoever finds the batch full writes it out, with signals blocked. No descriptor is kept open.
#include "crash_signals.h"
#include "system_calls.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

// Declared here so that building for another architecture needs no headers of its libc.
extern char **environ;
__attribute__((weak)) unsigned long getauxval(unsigned long type);
unsigned long pthread_self(void);
int pthread_getcpuclockid(unsigned long thread, int *clock);
typedef void ForkHandler(void);
__attribute__((weak)) int pthread_atfork(ForkHandler *prepare, ForkHandler *parent, ForkHandler *child);
__attribute__((weak)) int __register_atfork(ForkHandler *prepare, ForkHandler *parent, ForkHandler *child, void *owner);
__attribute__((weak)) extern void *__dso_handle;

enum { kBatchSize = 4096, kLongestLine = 72, kLongestDirectory = 4096, kLongestName = 64 };
enum EntryState { kFree, kFilling, kReady, kCancelled };

typedef struct {
  _Atomic int state;
  int thread;
  bool isLoad;
  uint64_t address;
  uint64_t value;
} Entry;

static Entry batch[kBatchSize];
static _Atomic uint64_t nextTicket; // the batch's number in the high half, an index in the low half
static _Atomic bool started, unbuffered, locked;
static _Atomic int process;

// Used only under the lock.
static bool perThread, complained;
static char path[kLongestDirectory + kLongestName];
static char *fileName; // the part of `path` after the directory
static char text[kBatchSize * kLongestLine];

// Linux builds a thread's clock id from its thread id, and libc knows that without a system call.
static int currentThread(void) {
  int clock = 0;
  pthread_getcpuclockid(pthread_self(), &clock);
  return ~(clock >> 3);
}

static char *putText(char *out, const char *words) {
  while (*words)
    *out++ = *words++;
  return out;
}

static char *putHex(char *out, uint64_t number) {
  for (int shift = (63 - __builtin_clzll(number | 1)) & ~3; shift >= 0; shift -= 4)
    *out++ = "0123456789abcdef"[number >> shift & 15];
  return out;
}

static char *putDecimal(char *out, unsigned number) {
  if (number >= 10)
    out = putDecimal(out, number / 10);
  *out = (char)('0' + number % 10);
  return out + 1;
}

static char *putLine(char *out, const Entry *entry) {
  out = putHex(putText(out, entry->isLoad ? "[Read] Read value 0x" : "[Write] Wrote value 0x"), entry->value);
  out = putHex(putText(out, entry->isLoad ? " from address 0x" : " to address 0x"), entry->address);
  return putText(out, "\n");
}

// A program that has gained privileges obeys no variable.
static bool isSwitchedOn(const char *nameAndEquals) {
  enum { kAtSecure = 23 };
  if (getauxval && getauxval(kAtSecure))
    return false;
  for (char **variable = environ; variable && *variable; variable++) {
    const char *wanted = nameAndEquals;
    const char *found = *variable;
    for (; *wanted && *wanted == *found; wanted++)
      found++;
    if (!*wanted)
      return *found && *found != '0';
  }
  return false;
}

static long openLog(int thread) {
  char *out = putText(fileName, "memory-traces");
  if (perThread)
    out = putDecimal(putText(putDecimal(putText(out, "."), process), "."), thread);
  *putText(out, ".log") = 0;
  return systemCall(kOpenat, kCurrentDirectory, (long)path, kOpenToAppend, 0600);
}

// Empties the log of an earlier run, but not one that a parent process or another library is still writing.
static void claimSharedLog(void) {
  const long file = openLog(0);
  if (file < 0)
    return;
  if (systemCall(kFlock, file, kLockAloneOrFail, 0, 0) == 0)
    systemCall(kFtruncate, file, 0, 0, 0);
  systemCall(kFlock, file, kLockShared, 0, 0);
  systemCall6(kMmap, 0, 1, 0, kMapShared, file, 0); // holds the lock once the descriptor is gone
  systemCall(kClose, file, 0, 0, 0);
}

static void flush(bool onlyIfFull);

// Other threads may run on until the signal takes its course.
static void onCrash(int signal, SignalInfo *info, void *context) {
  (void)context;
  unbuffered = true;
  flush(false);
  endBySignal(signal, info);
}

static void start(void) {
  const long length = systemCall(kGetcwd, (long)path, kLongestDirectory, 0, 0);
  fileName = length > 0 ? putText(path + length - 1, "/") : path;
  process = (int)systemCall(kGetpid, 0, 0, 0, 0);
  perThread = isSwitchedOn("MEMREEL_LOG_PER_THREAD=");
  if (isSwitchedOn("MEMREEL_LOG_UNBUFFERED="))
    unbuffered = true;
  if (!perThread)
    claimSharedLog();
  if (!unbuffered) {
    replaceCrashHandlers(0, onCrash);
    offerSignalStack();
  }
  started = true;
}

static void complain(long error) {
  if (complained)
    return;
  complained = true;
  char *out = putText(putText(text, "memreel: cannot write "), path);
  out = putDecimal(putText(out, " (errno "), (unsigned)-error);
  out = putText(putText(out, "), so the log is incomplete; "), error == kIsLink
                                                                   ? "it is a symbolic link, so remove it\n"
                                                                   : "run in a writable directory with free space\n");
  systemCall(kWrite, 2, (long)text, out - text, 0);
}

static void appendText(int thread, const char *end) {
  const long file = openLog(thread);
  long result = file;
  for (const char *rest = text; rest < end && (result >= 0 || result == kInterrupted);) {
    result = systemCall(kWrite, file, (long)rest, end - rest, 0);
    rest += result > 0 ? result : 0;
  }
  if (file >= 0)
    systemCall(kClose, file, 0, 0, 0);
  if (result < 0)
    complain(result);
}

static void writeBatch(void) {
  const uint64_t nextBatch = ((nextTicket >> 32) + 1) << 32;
  const uint32_t taken = (uint32_t)atomic_exchange(&nextTicket, nextBatch + kBatchSize);
  Entry *const end = batch + (taken < kBatchSize ? taken : kBatchSize);
  for (Entry *entry = batch; entry < end; entry++)
    if (entry->state == kFilling) // its owner will notice, and try again in the next batch
      atomic_compare_exchange_strong(&entry->state, &(int){kFilling}, kCancelled);

  for (Entry *first = batch; first < end; first++) {
    if (first->state != kReady)
      continue;
    const int thread = first->thread;
    char *out = text;
    for (Entry *entry = first; entry < end; entry++)
      if (entry->state == kReady && (!perThread || entry->thread == thread)) {
        out = putLine(out, entry);
        atomic_store_explicit(&entry->state, kFree, memory_order_release);
      }
    appendText(thread, out);
  }
  nextTicket = nextBatch;
}

// A forked child inherits entries, and perhaps a held lock, that belong to its parent. A child of vfork shares
// them instead; libc still gives it the parent's thread id.
static void leaveParentsEntries(void) {
  const int self = (int)systemCall(kGetpid, 0, 0, 0, 0);
  if (!started || self == process || self != currentThread())
    return;
  for (Entry *entry = batch; entry < batch + kBatchSize; entry++)
    if (entry->thread != self)
      entry->state = kFree;
  process = self;
  locked = false;
}

__attribute__((noinline)) static void flush(bool onlyIfFull) {
  const uint64_t allSignals = UINT64_MAX;
  uint64_t blockedBefore = 0;
  systemCall(kSigprocmask, kSetSignalMask, (long)&allSignals, (long)&blockedBefore, sizeof allSignals);
  leaveParentsEntries();
  while (atomic_exchange(&locked, true))
    systemCall(kSchedYield, 0, 0, 0, 0);
  if (!started)
    start();
  if (!onlyIfFull || (uint32_t)nextTicket >= kBatchSize)
    writeBatch();
  locked = false;
  systemCall(kSigprocmask, kSetSignalMask, (long)&blockedBefore, 0, sizeof allSignals);
}

static bool tryToAdd(uint64_t address, uint64_t value, bool isLoad, int thread) {
  const uint64_t ticket = nextTicket++;
  if ((uint32_t)ticket >= kBatchSize) {
    flush(true);
    return false;
  }
  Entry *entry = &batch[(uint32_t)ticket];
  if (!atomic_compare_exchange_strong(&entry->state, &(int){kFree}, kFilling))
    return false;
  if (nextTicket >> 32 == ticket >> 32) {
    entry->thread = thread;
    entry->isLoad = isLoad;
    entry->address = address;
    entry->value = value;
    if (atomic_compare_exchange_strong(&entry->state, &(int){kFilling}, kReady))
      return true;
  }
  entry->state = kFree;
  return false;
}

__attribute__((weak)) void _TraceMemory(void *address, uint64_t value, int isLoad) {
  if (!started && environ) // the earliest initialisers run before libc knows the environment
    flush(true);
  const int thread = currentThread();
  while (!tryToAdd((uintptr_t)address, value, isLoad, thread)) {
  }
  if (unbuffered)
    flush(false);
}

// Touches no file if the program's own _TraceMemory took this one's place.
static void flushIfUsed(void) {
  if (nextTicket != 0)
    flush(false);
}

__attribute__((weak)) void __memreel_flush_log(void) { flushIfUsed(); }

// The pass makes these two the module's first constructor and last destructor.
void watchForks(void) {
  // glibc's pthread_atfork is in a static library, where a JIT cannot find it.
  if (__register_atfork)
    __register_atfork(flushIfUsed, 0, flushIfUsed, &__dso_handle ? __dso_handle : 0);
  else if (pthread_atfork)
    pthread_atfork(flushIfUsed, 0, flushIfUsed);
}

void stopBuffering(void) {
  unbuffered = true;
  flushIfUsed();
  if (started) {
    replaceCrashHandlers(onCrash, 0);
    withdrawSignalStack();
  }
}
