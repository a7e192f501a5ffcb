// The locks that each thread of a process holds.
#pragma once

#include "scan/walker.h"

#include <algorithm>
#include <unordered_map>

namespace memreel::errors {

struct HeldLock {
  uint64_t address = 0;
  uint64_t size = 0;
  bool isShared = false;
  bool mayBlock = true; // false if it was only tried
  Position position;    // of its acquisition
  const SourceLocation *location = nullptr;
  const CallPath *path = nullptr;

  /// For the note that the walker has just taken. Nothing if that is no acquisition.
  static std::optional<HeldLock> of(scan::Walker &walker, const replay::Record &record) {
    using enum format::Note;
    const format::Note note = record.site->note;
    if (note != Lock && note != TryLock && note != LockShared && note != TryLockShared)
      return std::nullopt;
    return HeldLock{record.address,
                    record.value,
                    note == LockShared || note == TryLockShared,
                    note == Lock || note == LockShared,
                    walker.instant().position(),
                    record.site->location,
                    &walker.calls().path()};
  }
};

class HeldLocks {
public:
  /// In the order in which they were taken. A recursive lock is there once for each time.
  std::span<const HeldLock> of(uint32_t thread) const {
    const auto found = byThread_.find(thread);
    return found == byThread_.end() ? std::span<const HeldLock>() : found->second;
  }

  /// For the note that the walker has just taken.
  void see(scan::Walker &walker, const replay::Record &record) {
    const uint32_t thread = walker.stream().thread;
    if (const std::optional<HeldLock> lock = HeldLock::of(walker, record))
      byThread_[thread].push_back(*lock);
    else if (record.site->note == format::Note::Unlock && !drop(byThread_[thread], record.address))
      for (auto &[other, locks] : byThread_) // some programs unlock in another thread
        drop(locks, record.address);
  }
  void endThread(uint32_t thread) { byThread_.erase(thread); }
  void clear() { byThread_.clear(); }

private:
  static bool drop(std::vector<HeldLock> &locks, uint64_t address) {
    const auto found = std::ranges::find(locks.rbegin(), locks.rend(), address, &HeldLock::address);
    if (found == locks.rend())
      return false;
    locks.erase(std::next(found).base());
    return true;
  }

  std::unordered_map<uint32_t, std::vector<HeldLock>> byThread_;
};

} // namespace memreel::errors
