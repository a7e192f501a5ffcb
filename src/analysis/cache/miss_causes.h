// Tells why one cache missed.
#pragma once

#include "analysis/cache/cache_levels.h"
#include "support/hash.h"

#include <tsl/robin_map.h>

namespace memreel::analysis {

enum class MissCause : uint8_t {
  Compulsory, // this cache never held the line
  Capacity,   // a fully associative cache of the same size misses too
  Conflict,   // it does not
  Coherence,  // another core's write removed the line
};
inline constexpr size_t kMissCauses = 4;

/// It must hear of every lookup of its cache.
class MissCauses {
public:
  explicit MissCauses(const CacheShape &shape);

  void hit(uint64_t address) { use(address >> shift_); }
  MissCause miss(uint64_t address);
  void invalidate(uint64_t address);

private:
  struct Hash {
    size_t operator()(uint64_t key) const { return key * support::kHashMultiplier >> 32; }
  };
  /// Of 64 neighbouring lines.
  struct History {
    uint64_t seen = 0;
    uint64_t invalidated = 0;
  };
  /// The fully associative cache is a ring of these in order of use. The first is only its head.
  struct Node {
    uint64_t line = kNoLine;
    uint32_t newer = 0;
    uint32_t older = 0;
  };

  bool use(uint64_t line) {
    const uint32_t guess = guesses_[line % guesses_.size()];
    if (nodes_[guess].line != line)
      return search(line);
    if (nodes_[0].older != guess)
      move(guess, 0);
    return true;
  }
  bool search(uint64_t line);
  /// Makes it the next older one after `newer`, which is another.
  void move(uint32_t index, uint32_t newer) {
    Node &node = nodes_[index];
    nodes_[node.newer].older = node.older;
    nodes_[node.older].newer = node.newer;
    node.newer = newer;
    node.older = nodes_[newer].older;
    nodes_[node.older].newer = nodes_[newer].older = index;
  }

  unsigned shift_;
  uint64_t capacity_;
  std::vector<Node> nodes_{1};
  std::array<uint32_t, 2048> guesses_{};
  tsl::robin_map<uint64_t, uint32_t, Hash> held_;
  tsl::robin_map<uint64_t, History, Hash> histories_;
};

} // namespace memreel::analysis
