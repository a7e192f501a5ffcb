// Simulates the caches as if one struct's fields lay elsewhere.
#pragma once

#include "analysis/cache/cache_model.h"
#include "analysis/layout/struct_rules.h"

namespace memreel::analysis {

/// An access, with all that it takes to move it.
struct StructAccess {
  static constexpr uint32_t kNoStruct = UINT32_MAX;

  uint64_t address; // a global one
  uint32_t thread;
  uint32_t map;    // the id of its outermost struct
  uint32_t index;  // of that instance in its array
  uint32_t offset; // in it
  uint16_t size;
  bool write;
  bool counted;

  static StructAccess of(const Batch &batch, size_t touch, StructMaps &maps);
  /// It must lie in a struct.
  StructPiece piece(const StructMaps &maps) const {
    return {&maps.all()[map], address - offset, index, offset, uint64_t{offset} + size};
  }
};

/// An access's owner is 1 if it counts, and else 0.
struct MissCounter : CacheObserver {
  Misses misses;
  uint32_t counts = 0;

  void turnTo(uint32_t owner, uint64_t) { counts = owner; }
  void miss(CacheLevel level, uint64_t) {
    (level == CacheLevel::First ? misses.l1 : level == CacheLevel::Second ? misses.l2 : misses.ll) += counts;
  }
};

/// It has the same L1 misses, and is quicker to simulate.
HierarchyShape onlyFirstLevel(HierarchyShape shape);

/// Objects stay where they are. If the struct shrinks, the elements of its arrays close up.
class LayoutTrial {
public:
  /// Without a target, nothing moves.
  LayoutTrial(const HierarchyShape &shape, const StructMaps &maps, const StructMap *target = nullptr,
              Arrangement arrangement = {});

  void see(std::span<const StructAccess> accesses);
  const Misses &misses() const { return counter_.misses; }

private:
  using Run = CacheModel::Run<MissCounter>;
  void move(const StructAccess &access, Run &run) const;

  const StructMaps *maps_;
  const StructMap *target_;
  HoldsStruct holdsTarget_;
  Arrangement arrangement_;
  CacheModel model_;
  MissCounter counter_;
};

} // namespace memreel::analysis
