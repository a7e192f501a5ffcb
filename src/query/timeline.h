// The order of positions and epochs across streams and forks.
#pragma once

#include "query/instant.h"

#include <map>

namespace memreel::query {

/// An epoch, as far as it counts for a question.
struct Stretch {
  size_t epoch = 0; // its index in Trace::epochs
  Instant start;
  Instant end;    // none of its accesses is later
  Instant before; // only those before this count
  bool endsStream = false;
};

/// Belongs to one thread at a time.
class Timeline {
public:
  explicit Timeline(const Trace &trace);

  const Trace &trace() const { return trace_; }
  bool hasThreads() const { return hasThreads_; }

  // With several streams, these replay part of an epoch. They throw Error for a stream that the trace does not have.
  /// Just before the position's tick.
  Instant before(Position position) const;
  /// Just after it. With no position, the end of the trace.
  Instant after(std::optional<Position> position) const;
  /// Of a mark, an allocation or a release, which all happen in the call that has the tick before their position.
  Instant ofEvent(Position position) const;

  /// A process and, up to each fork, its ancestors: whose accesses before `before` made its memory.
  std::map<uint32_t, Instant> lineage(uint32_t process, Instant before) const;
  /// Their epochs, in the order in which they started.
  std::vector<Stretch> stretches(uint32_t process, Instant before) const;
  /// A sentence for each stream of theirs that has ticks between the two which the trace lacks.
  std::vector<std::string> holes(uint32_t process, Instant from, Instant before) const;
  /// Sharpens Stretch::end for a stream's last epoch.
  void setLastStamp(size_t epoch, uint64_t stamp);

private:
  const Trace &trace_;
  bool hasThreads_ = false;
  std::vector<uint64_t> endStamps_; // by epoch
  mutable std::map<std::pair<uint32_t, uint64_t>, uint64_t> knownStamps_;
};

} // namespace memreel::query
