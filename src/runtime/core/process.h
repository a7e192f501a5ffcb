// This process's tie to the recorder.
#pragma once

#include "format/session.h"

namespace memreel::runtime {

struct Thread;

struct Process {
  format::Session *session = nullptr; // null when the program runs on its own
  uint32_t id = 0;
  uint32_t pid = 0;
  uint32_t pageBytes = 0;
  std::atomic<bool> attached{false};
  std::atomic<bool> paused{false};
  /// Sent by the first stream that the process opens.
  bool defined = false;
  uint32_t forkedFrom = 0;
  uint64_t forkStamp = 0; // taken just before a fork, if there was a chance to
};

extern constinit Process process;

/// Looks for a recorder, unless that is done.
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
/// In another PID namespace, the recorder would watch the wrong process, and free a slot that is still in use.
bool sharesPidsWithRecorder();
void ringDoorbell();

/// Maps a slot's first granule a second time, at `address`.
bool mapSlotAt(format::StreamSlot *slot, void *address);

} // namespace memreel::runtime
