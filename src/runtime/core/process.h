// This process's tie to the recorder.
#pragma once

#include "format/session.h"

namespace memreel::runtime {

struct Thread;

struct Process {
  format::Session *session = nullptr; // null when the program runs on its own
  format::SessionSettings settings{}; // a copy, which no other process can overwrite
  uint32_t id = 0;
  uint32_t pid = 0;
  uint32_t outerPid = 0; // as the recorder knows it, or zero if that is not known
  uint32_t pageBytes = 0;
  std::atomic<bool> attached{false};
  bool locksNewMemory = false; // by mlockall
  std::atomic<bool> paused{false};
  /// Sent by the first stream that the process opens.
  bool defined = false;
  uint32_t forkedFrom = 0;
  uint64_t forkStamp = 0; // taken just before a fork, if there was a chance to
};

extern constinit Process process;

/// Looks for a recorder, unless that is done. Makes no system call unless the environment names one.
void attachProcess();

/// Whether the process was started under a recorder.
inline bool hasSession() {
  if (!process.attached.load(std::memory_order_acquire)) [[unlikely]]
    attachProcess();
  return process.session != nullptr;
}

/// Makes a forked child a process of its own.
void renewProcess();
void defineProcess(Thread &thread);

/// False once the recorder has died or asked for no more.
bool recorderListens();
/// Tells the recorder that something has changed in a slot.
void ringDoorbell(uint32_t slot);

/// Has the trace say that it lacks something. Takes no lock and makes no system call.
void reportGap(format::GapKind kind, const char *program = "");
/// Takes back a report that was made in advance.
void withdrawGap(format::GapKind kind);

} // namespace memreel::runtime
