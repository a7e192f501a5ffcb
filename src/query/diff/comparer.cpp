#include "query/diff/comparer.h"

#include <cstring>

namespace memreel::query {
namespace {

constexpr size_t kMostShownBytes = 16;

Difference describe(Comparer &comparer, DifferenceKind kind) {
  const Access &first = comparer.view(0).access();
  Difference difference{kind, first.site->location, first.isWrite()};
  for (size_t run = 0; run < 2; ++run) {
    const Access &access = comparer.view(run).access();
    difference.runs[run] = comparer.view(run).accessAt(access.position.tick, access.address, access.value.size());
  }
  return difference;
}

/// Of a long value, only a part around the first difference.
Difference describeValues(Comparer &comparer, size_t offset) {
  Difference difference = describe(comparer, DifferenceKind::Value);
  size_t size = comparer.view(0).access().value.size();
  const size_t first = size <= kMostShownBytes ? 0 : offset - offset % sizeof(uint64_t);
  if (size > kMostShownBytes)
    size = std::min(size - first, sizeof(uint64_t));
  for (size_t run = 0; run < 2; ++run) {
    RunView &view = comparer.view(run);
    RunAction &action = difference.runs[run];
    const auto bytes = view.access().value.subspan(first, size);
    action.place = view.place(view.access().address + first, size);
    action.value.assign(bytes.begin(), bytes.end());
    if (uint64_t pointer = 0; size == sizeof pointer) {
      std::memcpy(&pointer, bytes.data(), size);
      action.pointee = view.place(pointer, 1).name;
    }
  }
  return difference;
}

} // namespace

std::optional<Difference> Comparer::compareAccesses() {
  const Access &one = view(0).access();
  const Access &other = view(1).access();
  const auto isSkipped = [&](size_t offset) {
    return skips.hidesAccess(one.site->location, view(0), one.address + offset);
  };
  ++comparison.accesses;
  const Sameness sameness = addresses.compare(one.address, other.address);
  if (sameness == Sameness::Different || one.value.size() != other.value.size()) {
    if (isSkipped(0))
      return std::nullopt;
    return describe(*this, sameness == Sameness::Different ? DifferenceKind::Address : DifferenceKind::Size);
  }
  comparison.assumed += sameness == Sameness::Undecided;
  // One store or copy may cover a skipped field and its neighbours.
  std::optional<size_t> offset = addresses.firstDifference(one, other);
  if (offset && skips.hidesCode(one.site->location, view(0)))
    return std::nullopt;
  while (offset && isSkipped(*offset))
    offset = addresses.firstDifference(one, other, *offset + 1);
  return offset ? std::optional(describeValues(*this, *offset)) : std::nullopt;
}

} // namespace memreel::query
