// Replays floating point under the rounding and flushing that the program had.
#pragma once

#include <cstdint>

namespace memreel::replay {

/// Restores the caller's own mode at the end of its scope.
class FloatModeScope {
public:
  /// `mode` has format::FloatMode bits.
  explicit FloatModeScope(uint32_t mode);
  FloatModeScope(const FloatModeScope &) = delete;
  FloatModeScope &operator=(const FloatModeScope &) = delete;
  ~FloatModeScope();

  static void set(uint32_t mode);

private:
  uint64_t before_;
};

} // namespace memreel::replay
