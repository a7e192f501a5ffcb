// A copy of an access that outlives the replay, with what is known of its happens-before order against other threads.
#pragma once

#include "query/instant.h"

namespace memreel::query {

struct SavedAccess {
  Instant instant;
  uint64_t address = 0;
  std::string bytes; // a string, because it holds short values without allocating
  const Site *site = nullptr;
  const Stream *stream = nullptr;
  bool uncertain = false;
  std::shared_ptr<const CallStack> stack; // where it was cheap to keep

  // Stamps. "May have" covers atomics and all untraced code, whose insides a trace does not show.
  bool releasedByEnding = false;
  uint64_t acquiredIn = 0;        // the last run before it in which its thread may have acquired something
  uint64_t releasedIn = kNoStamp; // the first from it on in which its thread may have released something
  uint64_t doneBy = kNoStamp;     // it had happened when this stamp was taken

  Position position() const { return instant.position(); }
  bool isWrite() const { return site->kind == SiteKind::Write; }
  Span span() const { return {stream->process, address, bytes.size()}; }
  std::span<const uint8_t> value() const { return {reinterpret_cast<const uint8_t *>(bytes.data()), bytes.size()}; }
  /// Of bytes that it covers.
  std::span<const uint8_t> valueOf(const Span &part) const {
    return value().subspan(part.address - address, part.size);
  }
  uint8_t byteAt(uint64_t at) const { return bytes[at - address]; }
  /// Valid while the SavedAccess is.
  Access asAccess() const {
    return {.position = position(),
            .address = address,
            .value = value(),
            .site = site,
            .process = stream->process,
            .pid = stream->pid,
            .thread = stream->thread,
            .uncertain = uncertain};
  }
};

/// Whether the trace proves that `first` happened before `second`.
inline bool surelyPrecedes(const SavedAccess &first, const SavedAccess &second) {
  if (first.stream->thread == second.stream->thread || (first.site->atomic && second.site->atomic))
    return first.instant < second.instant;
  return first.doneBy <= second.instant.stamp;
}

/// Whether it does, or the threads passed points between the two at which they may have synchronised.
inline bool presumablyPrecedes(const SavedAccess &first, const SavedAccess &second) {
  if (surelyPrecedes(first, second))
    return true;
  // A thread that was still running had not been joined. A pool's worker, though, outlives its last task, after which
  // the main thread goes on.
  if (first.releasedByEnding && first.doneBy != kNoStamp && second.stream->systemThreadId != second.stream->pid)
    return false;
  return first.releasedIn < second.acquiredIn;
}

} // namespace memreel::query
