// What the runtime's malloc and its operator new share: the quick way past the runtime, and what a nested call of
// malloc must know about the operator that made it.
#pragma once

#include "runtime/heap_notes.h"

namespace memreel::runtime {

/// Set once the hidden functions have been found and it is certain that no recorder is there.
extern constinit std::atomic<bool> allocatorIsUnrecorded;

inline size_t wholePages(size_t size) { return (size + process.pageBytes - 1) & -size_t{process.pageBytes}; }

/// The calling thread's innermost call of operator new or delete.
struct OperatorCall {
  bool isRunning = false;
  bool releases = false;
  /// Whether the first suitable call of malloc or free is still to come, which then counts as this operator's.
  bool awaitsMalloc = false;
  format::HeapFamily family = format::HeapFamily::Unknown;
  uint64_t size = 0;
  uint64_t startTick = 0;
  // The blocks that malloc has returned during the call all lie between these addresses.
  uint64_t lowest = UINT64_MAX;
  uint64_t highest = 0;

  /// False once traced code has run, such as a new-handler, whose calls are the program's own.
  bool isInControl(Thread &thread) const { return isRunning && thread.slot().progress == startTick; }
};

extern constinit thread_local __attribute__((tls_model("initial-exec"))) OperatorCall operatorCall;

} // namespace memreel::runtime
