// Tells a replay which ticks to report. The tests are compiled into the native code, so a replay that reports little
// runs at nearly the speed of `verify`.
//
// A sieve only saves time: it may let more through than was asked for, so its user still checks what comes out.
#pragma once

#include "replay/module.h"

#include <functional>

namespace memreel::replay {

/// Passes a value that has a lane, of `laneBytes` bytes, equal to one of `wanted`. Lanes count from the value's first
/// byte, so a longer value whose address is no multiple of `laneBytes` always passes.
struct ValueTest {
  uint8_t laneBytes = 0; // 1, 2, 4 or 8; zero passes every value
  uint8_t count = 0;     // of `wanted`; zero passes none
  std::array<uint64_t, 4> wanted{};

  static constexpr ValueTest all() { return {}; }
  static constexpr ValueTest none() { return {1, 0}; }
  bool passesNone() const { return laneBytes != 0 && count == 0; }
  bool passes(uint64_t address, std::span<const uint8_t> value) const;
};

/// What to do with the ticks of one site.
struct SiteTest {
  enum Action : uint8_t {
    Drop,
    Keep,
    KeepIfWatched, // an access that touches the watched addresses, which are given to each replay
    Count,         // an access of a fixed size, of which only the number is wanted
  };
  Action action = Drop;
  ValueTest value{}; // an access that is kept must pass this too
};

class Shortcuts;

/// Makes those of a process.
using ShortcutsOf = std::function<std::shared_ptr<Shortcuts>(uint32_t process)>;

struct Sieve {
  /// Asked once for each site of every kind, when its function first runs, from any thread.
  std::function<SiteTest(const ReplaySite &)> test;
  /// Also reports the calls and frames under which something is kept, or a stamp is taken.
  bool followsCalls = true;
  /// For replays that an OrderedWatcher sees.
  ShortcutsOf shortcutsOf{};
};

struct WatchedAddresses {
  uint64_t first = 0;
  uint64_t last = UINT64_MAX;
};

} // namespace memreel::replay
