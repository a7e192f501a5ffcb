// One core's TLB.
#pragma once

#include "analysis/cache/far_level.h"

namespace memreel::analysis {

class Tlb {
public:
  static constexpr size_t kRecentPages = 2048;

  explicit Tlb(const CacheShape &shape)
      : level_(shape), newest_(shape.sets(), kNoLine), recent_(kRecentPages, kNoLine) {}

  /// A page that stands here, at its number modulo kRecentPages, is the newest of its set, so using it changes nothing.
  const uint64_t *recentPages() const { return recent_.data(); }
  /// Returns whether it missed.
  bool use(uint64_t page) {
    uint64_t &newest = newest_[level_.setOf(page)];
    recent_[newest % kRecentPages] = kNoLine;
    recent_[page % kRecentPages] = newest = page;
    bool hit = false;
    level_.withWidth([&](auto width) { hit = level_.use(level_.keyOf(page), width).hit; });
    return !hit;
  }

private:
  FarLevel level_;
  std::vector<uint64_t> newest_; // by set
  std::vector<uint64_t> recent_;
};

} // namespace memreel::analysis
