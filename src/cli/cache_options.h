// The options that give a cache hierarchy its shape.
#pragma once

#include "analysis/cache/cache_shape.h"
#include "cli/arguments.h"

namespace memreel::cli {

class CacheShapeOptions {
public:
  /// --l1, --l2, --ll and --cores.
  void addTo(Arguments &arguments);
  /// --tlb.
  void addTlbTo(Arguments &arguments);

  /// After parsing: the usual shape, with what was given in its place. Throws Error if the levels do not fit together.
  analysis::HierarchyShape shape(const analysis::HierarchyShape &usual = analysis::hostShape()) const;
  bool anyGiven() const { return l1_ || l2_ || ll_ || tlb_ || withoutL2_ || cores_; }

private:
  std::optional<analysis::CacheShape> l1_, l2_, ll_, tlb_;
  bool withoutL2_ = false;
  std::optional<unsigned> cores_;
};

} // namespace memreel::cli
