#include "cli/cache_options.h"

#include <algorithm>
#include <fmt/core.h>

namespace memreel::cli {
namespace {

using analysis::CacheShape;

constexpr const char *kLevel = "SIZE,WAYS,LINE such as 32K,8,64, where LINE is a power of two from 4 to 4096, WAYS is "
                               "at most 4096, and SIZE is a multiple of both together, of at most 33 million lines";
/// Each core has its own, at 32 bytes for each line.
constexpr uint64_t kMaxNearLines = 1 << 18;
constexpr uint64_t kMaxSecondLines = 1 << 21;

Arguments::Take storeIn(std::optional<CacheShape> &shape) {
  return [&shape](const std::string &text) { return (shape = CacheShape::parse(text)).has_value(); };
}

/// As near to the same size as whole sets allow.
CacheShape withLine(CacheShape shape, uint32_t line) {
  const uint64_t set = uint64_t{shape.ways} * line;
  return {std::max<uint64_t>(shape.size / set, 1) * set, shape.ways, line};
}

void requireAtMost(const CacheShape &shape, uint64_t lines, std::string_view option) {
  if (shape.lines() > lines)
    throw Error(fmt::format("{} has {} entries, and at most {} can be simulated for each core; make it smaller", option,
                            shape.lines(), lines));
}

} // namespace

void CacheShapeOptions::addTo(Arguments &arguments) {
  arguments.option("--l1", "SIZE,WAYS,LINE", "Each core's first level, such as 32K,8,64 (default: this machine's)",
                   kLevel, storeIn(l1_));
  arguments.option("--l2", "SIZE,WAYS,LINE", "Each core's second level, or none", std::string("none, or ") + kLevel,
                   [this](const std::string &text) {
                     withoutL2_ = text == "none";
                     return storeIn(l2_)(text) || withoutL2_;
                   });
  arguments.option("--ll", "SIZE,WAYS,LINE", "The last level, which all cores share", kLevel, storeIn(ll_));
  arguments.number("--cores", "Deal the threads out to N cores (default: a core for each, up to 64)", 1,
                   analysis::kMaxCores, [this](uint64_t cores) { cores_ = cores; });
}

void CacheShapeOptions::addTlbTo(Arguments &arguments) {
  arguments.option("--tlb", "ENTRIES,WAYS,PAGE", "Each core's TLB, such as 2048,8,4K",
                   "ENTRIES,WAYS,PAGE such as 2048,8,4K, where PAGE is a power of two up to 1G, WAYS is at most 4096, "
                   "and ENTRIES is a multiple of WAYS",
                   [this](const std::string &text) { return (tlb_ = CacheShape::parseTlb(text)).has_value(); });
}

analysis::HierarchyShape CacheShapeOptions::shape(const analysis::HierarchyShape &usual) const {
  analysis::HierarchyShape shape = usual;
  // A level that was not given takes a line size that fits those that were.
  shape.l1 = l1_.value_or(withLine(shape.l1, std::min(shape.l1.line, l2_.value_or(ll_.value_or(shape.l1)).line)));
  if (l2_ || withoutL2_)
    shape.l2 = l2_;
  else if (shape.l2)
    shape.l2 = withLine(*shape.l2, std::max(shape.l1.line, std::min(shape.l2->line, ll_.value_or(*shape.l2).line)));
  const uint32_t innerLine = shape.l2.value_or(shape.l1).line;
  shape.ll = ll_.value_or(withLine(shape.ll, std::max(shape.ll.line, innerLine)));
  if (innerLine < shape.l1.line || shape.ll.line < innerLine)
    throw Error(
        "a level has shorter lines than the one before it; give --l1, --l2 and --ll lines that are equal or grow");
  shape.tlb = tlb_.value_or(shape.tlb);
  shape.cores = cores_.value_or(shape.cores);
  requireAtMost(shape.l1, kMaxNearLines, "--l1");
  requireAtMost(shape.tlb, kMaxNearLines, "--tlb");
  if (shape.l2)
    requireAtMost(*shape.l2, kMaxSecondLines, "--l2");
  return shape;
}

} // namespace memreel::cli
