// Counts wasted accesses by pair of contexts, and makes tables of them.
#pragma once

#include "analysis/shadow.h"
#include "analysis/waste/waste.h"

namespace memreel::analysis {

class WasteTally {
public:
  static constexpr uint32_t kNoContext = 1 << 24;

  void extend(uint32_t contextCount) { all_.resize(contextCount); }
  void addAccess(const Touch &touch) { all_[touch.context] += {1, touch.size}; }
  WasteCounts &of(WasteKind kind, WasteCause cause, uint32_t wasted, uint32_t other) {
    const uint64_t key = uint64_t(kind) << 60 | uint64_t(cause) << 56 | uint64_t{wasted} << 28 | other;
    Recent &recent = recent_[MixingHash()(key) % recent_.size()];
    if (recent.key != key) [[unlikely]]
      replace(recent, key);
    return recent.counts;
  }
  /// Call it before `tables`.
  void flush();
  /// For WasteCause::Released, `other` is no context but an index in `releasers`.
  std::array<WasteTable, kWasteKinds> tables(const Grouping &grouping,
                                             const std::vector<const SourceLocation *> &releasers) const;

private:
  static constexpr uint64_t kNoKey = UINT64_MAX;
  struct Recent {
    uint64_t key = kNoKey;
    WasteCounts counts;
  };

  void replace(Recent &recent, uint64_t key);

  std::array<Recent, 4096> recent_;
  tsl::robin_map<uint64_t, WasteCounts, MixingHash> pairs_;
  std::vector<WasteCounts> all_;
};

} // namespace memreel::analysis
