#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace memreel::record {

/// Zero means no limit, or the runtime's choice.
struct Options {
  std::vector<std::string> command;
  std::string output = "trace.reel";
  uint64_t lastBytes = 0;
  uint64_t maxBytes = 0;
  uint64_t epochTicks = 0;
  bool paused = false;
};

} // namespace memreel::record
