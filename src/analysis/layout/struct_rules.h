// Works out where the compiler would put a struct's fields if they were declared in another order.
#pragma once

#include "analysis/layout/layout_result.h"
#include "analysis/layout/struct_map.h"

namespace memreel::analysis {

struct Arrangement {
  std::vector<PlacedField> order;
  std::vector<uint64_t> begins; // by slot
  uint64_t size = 0;

  bool operator==(const Arrangement &other) const { return begins == other.begins && size == other.size; }
};

/// The rules of the System V ABIs, with the packing and alignments that explain the struct as it is.
class StructRules {
public:
  /// None if nothing does.
  static std::optional<StructRules> of(const StructMap &map);

  /// The slots whose order is the programmer's choice, by offset.
  const std::vector<size_t> &movable() const { return movable_; }
  uint64_t alignmentOf(size_t slot) const { return alignments_[slot]; }
  /// `order` holds each movable slot once.
  Arrangement arrange(const std::vector<size_t> &order) const;
  /// The same order, but for later slots that are moved forward into what would be padding.
  std::vector<size_t> withGapsFilled(std::vector<size_t> order) const;

private:
  StructRules(const StructMap &map, uint64_t packing);
  bool explainsStruct() const;
  /// Returns the bit at which the slot ends, if it comes first after `bit`.
  uint64_t place(size_t slot, uint64_t bit, Arrangement *into = nullptr) const;

  const StructMap *map_;
  bool isPacked_;
  uint64_t alignment_;
  uint64_t start_ = 0; // past what the compiler puts first
  std::vector<uint64_t> alignments_;
  std::vector<size_t> fixed_;
  std::vector<size_t> movable_;
};

} // namespace memreel::analysis
