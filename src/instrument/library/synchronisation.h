// Parts of models that the C and C++ threading libraries share.
#pragma once

#include "instrument/library/library_call.h"

namespace memreel::instrument {

inline int64_t mutexBytes(const LibraryCall &c) { return c.perTarget(40, 48); }
inline constexpr int64_t kConditionBytes = 48;

/// A stream knows its thread by the thread pointer, which lies at a fixed distance from the pthread_t.
inline Term threadPointerOf(LibraryCall &c, Term handle) { return handle + c.ask("thread_pointer_offset", {}); }

/// The first argument points at the handle. That is stored before the new thread starts, which may at once read or
/// free it, so a write that was recorded after the call would seem to race.
inline void spawn(LibraryCall &c, Term failed) {
  c.before([&] {
    c.note(format::Note::MayWrite, c[0], 8);
    c.note(format::Note::Spawning);
  });
  c.note(format::Note::Spawned, choose(failed, 0, threadPointerOf(c, c.load(c[0]))));
}

/// `mutex` finds the mutex, which is held again when the wait is over, even after a timeout.
inline void waitOnCondition(LibraryCall &c, llvm::function_ref<Term()> mutex) {
  c.before([&] {
    c.note(format::Note::Unlock, mutex(), mutexBytes(c));
    c.note(format::Note::Wait, c[0], kConditionBytes);
  });
  c.note(format::Note::Lock, mutex(), mutexBytes(c));
}

/// Whoever this lets go on may destroy the object at once, so the note comes before the call.
template <format::Note What, int64_t Bytes = 0>
void noteFirst(LibraryCall &c) {
  c.before([&] { c.note(What, c[0], Bytes ? Bytes : mutexBytes(c)); });
}

template <int64_t Bytes>
void callOnce(LibraryCall &c) {
  c.before([&] { c.note(format::Note::OnceBegin, c[0], Bytes); });
  c.note(format::Note::OnceEnd, c[0], Bytes);
}

} // namespace memreel::instrument
