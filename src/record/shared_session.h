// The recorder's side of the shared memory that format/session.h lays out.
#pragma once

#include "format/session.h"
#include "record/options.h"
#include "record/session_socket.h"
#include "support/descriptor.h"

#include <chrono>
#include <string>

namespace memreel::record {

/// A part of the shared memory, mapped.
class Mapping {
public:
  Mapping(int descriptor, size_t offset, size_t bytes);
  Mapping(const Mapping &) = delete;
  Mapping &operator=(const Mapping &) = delete;
  ~Mapping();

  template <class T>
  T *at(size_t offset) const {
    return reinterpret_cast<T *>(start_ + offset);
  }
  /// Gives the pages from `offset` on back to the system. They then read as zero.
  void discardFrom(size_t offset) const;

private:
  char *start_;
  size_t bytes_;
};

/// The memory has no name in any file system, so it goes with its last user, and only its owner can open it.
class SharedSession {
public:
  explicit SharedSession(const Options &options);
  ~SharedSession();

  format::Session &header() const { return *header_.at<format::Session>(0); }
  // These are the recorder's own copies, which no program can change.
  uint32_t slotCount() const { return layout_.slotCount; }
  uint32_t buffersPerSlot() const { return layout_.buffersPerSlot; }
  Mapping mapSlot(uint32_t slot) const;

  /// "MEMREEL_SESSION=...".
  const std::string &environmentEntry() const { return environmentEntry_; }
  /// What /proc/PID/maps calls the memory.
  const std::string &name() const { return name_; }

  /// Whether the recorder itself runs under a seccomp filter.
  bool isSandboxed() const { return filters_ != 0; }

  /// Ends a `wait` on another thread.
  void ringDoorbell() const;
  /// Sleeps unless the doorbell has changed from `seen`.
  void wait(uint32_t seen, std::chrono::milliseconds limit) const;

private:
  struct Layout {
    uint32_t slotCount;
    uint32_t buffersPerSlot;
  };
  static Layout chooseLayout();

  uint64_t nonce_;
  uint32_t filters_;
  std::string name_;
  Layout layout_;
  support::Descriptor memory_;
  Mapping header_;
  std::string path_;
  std::string environmentEntry_;
  SessionSocket socket_;
};

/// If this recorder was started under another, tells that one that it will not see what this one records.
void tellOuterRecorder();

/// Empties the set, and returns the slots that were in it.
std::vector<uint32_t> takeSlots(format::SlotSet &set);

void wakeAll(std::atomic<uint32_t> &futex);

} // namespace memreel::record
