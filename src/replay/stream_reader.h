// The name that its users still have for scan::Walker.
#pragma once

#include "scan/walker.h"

namespace memreel::replay {

class StreamReader {
public:
  scan::Walker *walker = nullptr;

  std::span<const Record> plainRecords() const { return {}; }
  void skipPlain(size_t) {}
  uint64_t stamp() const { return walker->stamp(); }
  scan::Instant instant() const { return walker->instant(); }
  Position position() const { return instant().next().position(); }
  CallTracker &calls() const { return walker->calls(); }
};

} // namespace memreel::replay
