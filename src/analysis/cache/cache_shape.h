// The sizes of a cache hierarchy.
#pragma once

#include "memreel/trace.h"

namespace memreel::analysis {

/// For a TLB, a line is a page, and the size is what its entries cover.
struct CacheShape {
  uint64_t size = 0;
  uint32_t ways = 0;
  uint32_t line = 0;

  uint64_t lines() const { return size / line; }
  uint64_t sets() const { return lines() / ways; }
  /// "SIZE,WAYS,LINE", or for a TLB "ENTRIES,WAYS,PAGE". None unless it can be simulated.
  static std::optional<CacheShape> parse(std::string_view text);
  static std::optional<CacheShape> parseTlb(std::string_view text);
};

// The simulation has faster code for these sizes.
inline constexpr uint32_t kUsualLineBytes = 64;
inline constexpr uint32_t kUsualPageBytes = 4096;

inline constexpr uint64_t kMaxWays = 4096;
inline constexpr unsigned kMaxCores = 64;

/// Lines do not shrink from one level to the next.
struct HierarchyShape {
  CacheShape l1;
  std::optional<CacheShape> l2;
  CacheShape ll;
  CacheShape tlb;
  /// Each has its own L1, L2 and TLB. Thread N runs on core (N - 1) modulo this.
  unsigned cores = kMaxCores;

  bool hasUsualLinesAndPages() const { return l1.line == kUsualLineBytes && tlb.line == kUsualPageBytes; }
};

/// That of this machine, with common sizes for what it does not tell.
HierarchyShape hostShape();

} // namespace memreel::analysis
