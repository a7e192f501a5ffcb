// A copy of an access that outlives the replay, with what is known of its happens-before order against other threads.
#pragma once

#include "query/memory/coordinates.h"

namespace memreel::query {

struct SavedAccess {
  Instant instant;
  uint64_t address = 0; // as the process that was asked about sees it
  uint64_t shift = 0;   // how far that lies from the address that was used, if that was another mapping's
  std::string bytes;    // a string, because it holds short values without allocating
  const Site *site = nullptr;
  const Stream *stream = nullptr;
  bool uncertain = false;
  std::shared_ptr<const CallStack> stack; // where it was cheap to keep

  // A thread may acquire and release at an atomic access, and in any untraced code, whose insides a trace lacks.
  uint64_t acquiredIn = 0;        // the thread's stamp when it last may have acquired, before this access
  uint64_t releasedIn = kNoStamp; // the thread's stamp when it next may have released
  bool releasedByEnding = false;  // that release was the end of the thread
  uint64_t doneBy = kNoStamp;     // the access had happened when this stamp was taken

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
            .address = address - shift,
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

/// Whether the threads passed any points between the two at which they may have synchronised. It is a quick test that
/// comes before that of happens-before: see Memory::presumablyPrecedes.
inline bool mayHaveSynchronised(const SavedAccess &first, const SavedAccess &second) {
  // A thread that was still running had not been joined. A pool's worker, though, outlives its last task, after which
  // the main thread goes on.
  if (first.releasedByEnding && first.doneBy != kNoStamp && second.stream->systemThreadId != second.stream->pid)
    return false;
  return first.releasedIn < second.acquiredIn;
}

} // namespace memreel::query
