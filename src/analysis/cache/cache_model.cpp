#include "analysis/cache/cache_model.h"

namespace memreel::analysis {

CacheModel::CacheModel(const HierarchyShape &shape)
    : shape_(shape), l1Shift_(std::countr_zero(shape.l1.line)),
      l2Shift_(std::countr_zero(shape.l2.value_or(shape.ll).line)), llShift_(std::countr_zero(shape.ll.line)),
      parts_(shape.l1.line), cores_(shape.cores), ll_(shape.ll) {}

CacheModel::Core &CacheModel::coreOf(uint32_t thread) {
  const unsigned number = (thread - 1) % shape_.cores;
  if (cores_[number])
    return *cores_[number];
  if (auto first = std::ranges::find_if(cores_, [](const auto &core) { return core != nullptr; });
      !severalCores_ && first != cores_.end()) {
    // One core alone keeps no track of its pages, so it may hold any.
    visitors_.assign(size_t{1} << kRegionSlotBits, uint64_t{1} << (*first)->number);
    severalCores_ = true;
  }
  cores_[number] = std::make_unique<Core>(
      Core{NearLevel(shape_.l1), shape_.l2 ? std::optional(FarLevel(*shape_.l2)) : std::nullopt, number});
  return *cores_[number];
}

} // namespace memreel::analysis
