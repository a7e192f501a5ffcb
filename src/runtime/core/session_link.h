// Finds the recorder's shared memory, and maps the parts of it that this process needs.
#pragma once

#include "format/session.h"

namespace memreel::runtime {

/// Reads kSessionVariable. Without it, or in a program that has gained privileges, returns false and makes no system
/// call.
bool findRecorder();

/// "MEMREEL_SESSION=...", as the process got it.
const char *sessionEnvironmentEntry();

struct ProcessIds {
  uint32_t own;   // as getpid gives it
  uint32_t outer; // in the recorder's PID namespace, or zero if that is not known
};

/// Maps the session's header. Null if the recorder is gone, out of reach or of another version.
format::Session *joinSession(ProcessIds &ids);

/// For a forked child that may be in another PID namespace than the recorder.
ProcessIds askForProcessIds();

/// Whether a program that is started now would get to the recorder.
bool canReachRecorder();

/// Opens the shared memory while that can still be done, for threads that start under a seccomp filter.
void keepSessionOpen();

/// Maps a slot's StreamSlot at `state` and its buffers at `ring`, in place of what is there. Returns minus the error
/// number on failure, and then either may have been replaced.
long mapSlot(uint32_t index, void *state, void *ring);

} // namespace memreel::runtime
