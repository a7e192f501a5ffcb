// Divides a trace's epochs among machines that never talk to each other.
#pragma once

#include "memreel/trace.h"

namespace memreel::scan {

struct Shard {
  static constexpr uint32_t kMaxCount = 1'000'000;

  uint32_t number = 1; // from 1
  uint32_t count = 1;

  /// "NUMBER/COUNT".
  static std::optional<Shard> parse(std::string_view text);
  bool isWhole() const { return count == 1; }
  /// Shards take runs of epochs in turn, of about as many ticks each. Some are empty if there are few epochs.
  std::span<const Epoch *const> shareOf(std::span<const Epoch *const> epochs) const;
};

} // namespace memreel::scan
