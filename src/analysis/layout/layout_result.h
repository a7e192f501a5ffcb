// What `layout` found out about each struct.
#pragma once

#include "analysis/cache/cache_shape.h"
#include "analysis/grouping.h"

namespace memreel::analysis {

enum class Heat : uint8_t {
  Hot,       // it has at least a tenth as many accesses as its struct's busiest field
  Cold,      // it has fewer
  Untouched, // it has none
};

/// An access counts for each field that it covers.
struct FieldUse {
  const names::Field *field = nullptr;
  std::string name; // also for a base class or an anonymous member
  uint64_t reads = 0;
  uint64_t writes = 0;
  uint64_t copies = 0;   // of the reads, those by a copy that took other fields along
  uint64_t l1Misses = 0; // of the accesses that start in it
  Heat heat = Heat::Untouched;
  uint64_t size = 0;         // less than its type's for an empty base, or one whose padding holds other fields
  uint64_t paddingAfter = 0; // whole bytes
  bool neverRead = false;    // which is not said of a base class or a pointer to virtual functions

  uint64_t accesses() const { return reads + writes; }
};

/// Of all counted accesses, to whatever memory.
struct Misses {
  uint64_t l1 = 0;
  uint64_t l2 = 0;
  uint64_t ll = 0;
};

struct PlacedField {
  size_t field = 0; // an index in StructLayout::fields
  uint64_t offset = 0;
  uint32_t bitOffset = 0;
};

struct LayoutSuggestion {
  std::vector<PlacedField> order;
  uint64_t size = 0;
  Misses before;
  Misses after;
  /// Only a sample was simulated: the figures for L1 are scaled up from it, and the others are zero.
  bool estimated = false;
};

struct StructCounts {
  uint64_t accesses = 0;
  uint64_t l1Misses = 0;

  StructCounts &operator+=(const StructCounts &other) {
    accesses += other.accesses;
    l1Misses += other.l1Misses;
    return *this;
  }
};

struct StructLayout {
  const names::Type *type = nullptr;
  StructCounts counts; // wherever it lies, inside other structs too
  uint64_t padding = 0;
  std::vector<FieldUse> fields; // by offset
  /// If some order saves misses or, at no cost in misses, bytes.
  std::optional<LayoutSuggestion> suggestion;
  /// False if offsets are not what the fields' types explain, as with a virtual base. No order is tried then.
  bool movable = true;
  bool keepsThreadsApart = false;      // some order was left out because it could cause false sharing
  std::vector<Row<StructCounts>> rows; // who used it, the most misses first; none if grouped by field
};

struct LayoutResult {
  HierarchyShape shape;
  GroupBy by = GroupBy::Field;
  StructCounts total;                // of all counted accesses, in a struct or not
  uint64_t sampled = 0;              // of those, how many the orders were chosen on
  size_t structCount = 0;            // with those that were not asked for
  std::vector<StructLayout> structs; // the most L1 misses first
  /// Why no order is suggested at all, as a sentence; else empty.
  std::string whyNoOrders{};
};

} // namespace memreel::analysis
