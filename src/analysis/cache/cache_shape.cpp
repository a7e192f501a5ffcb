#include "analysis/cache/cache_shape.h"

#include "support/numbers.h"

#include <array>
#include <bit>
#include <fmt/core.h>
#include <fstream>

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace memreel::analysis {
namespace {

constexpr uint64_t kMaxLines = 1 << 25;
constexpr uint64_t kMinLine = 4;
constexpr uint64_t kMaxLine = 4096;
constexpr uint64_t kMaxPage = 1 << 30;
constexpr uint32_t kPage = 4096;

std::optional<CacheShape> shapeOf(uint64_t lines, uint64_t ways, uint64_t line, uint64_t maxLine) {
  if (!std::has_single_bit(line) || line < kMinLine || line > maxLine || ways == 0 || ways > kMaxWays || lines == 0 ||
      lines > kMaxLines || lines % ways != 0)
    return std::nullopt;
  return CacheShape{lines * line, static_cast<uint32_t>(ways), static_cast<uint32_t>(line)};
}

std::optional<CacheShape> cacheOf(uint64_t size, uint64_t ways, uint64_t line) {
  return line != 0 && size % line == 0 ? shapeOf(size / line, ways, line, kMaxLine) : std::nullopt;
}

/// Zero stands for what is no number.
std::array<uint64_t, 3> threeNumbers(std::string_view text) {
  const size_t first = text.find(',');
  const size_t last = text.rfind(',');
  if (first == last)
    return {};
  return {support::parseSize(text.substr(0, first)).value_or(0),
          support::parseNumber(text.substr(first + 1, last - first - 1)).value_or(0),
          support::parseSize(text.substr(last + 1)).value_or(0)};
}

/// Those that hold data, from the first level on.
std::vector<CacheShape> hostCaches() {
  std::vector<CacheShape> caches;
  for (unsigned index = 0;; ++index) {
    auto read = [&](std::string_view name) {
      std::string word;
      std::ifstream(fmt::format("/sys/devices/system/cpu/cpu0/cache/index{}/{}", index, name)) >> word;
      return word;
    };
    auto number = [&](std::string_view name) { return support::parseSize(read(name)).value_or(0); };
    const std::string type = read("type");
    if (type.empty())
      return caches;
    if (type == "Instruction")
      continue;
    const std::optional<CacheShape> cache =
        cacheOf(number("size"), number("ways_of_associativity"), number("coherency_line_size"));
    if (!cache || (!caches.empty() && cache->line < caches.back().line))
      return {};
    caches.push_back(*cache);
  }
}

/// The largest one for data in small pages.
std::optional<CacheShape> hostTlb() {
  std::optional<CacheShape> largest;
#ifdef __x86_64__
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  // Intel lists its TLBs. The type is 1 for data, 3 for unified and 4 for loads.
  const unsigned last = __get_cpuid_count(0x18, 0, &eax, &ebx, &ecx, &edx) ? std::min(eax, 64U) : 0;
  for (unsigned leaf = 0; leaf <= last && __get_cpuid_count(0x18, leaf, &eax, &ebx, &ecx, &edx); ++leaf) {
    const unsigned type = edx & 0x1f;
    const std::optional<CacheShape> tlb = shapeOf(uint64_t{ebx >> 16} * ecx, ebx >> 16, kPage, kMaxPage);
    if ((type == 1 || type == 3 || type == 4) && (ebx & 1) && tlb && (!largest || tlb->size > largest->size))
      largest = tlb;
  }
  // AMD gives the entries of its second level, and a code for the ways.
  constexpr std::array<unsigned, 16> kWays = {0, 1, 2, 3, 4, 6, 8, 0, 16, 0, 32, 48, 64, 96, 128, 0};
  if (!largest && __get_cpuid(0x80000006, &eax, &ebx, &ecx, &edx))
    largest = shapeOf(ebx >> 16 & 0xfff, kWays[ebx >> 28], kPage, kMaxPage);
#endif
  // Some newer processors give a fraction of their entries here.
  return largest && largest->lines() >= 512 ? largest : std::nullopt;
}

} // namespace

std::optional<CacheShape> CacheShape::parse(std::string_view text) {
  const auto [size, ways, line] = threeNumbers(text);
  return cacheOf(size, ways, line);
}

std::optional<CacheShape> CacheShape::parseTlb(std::string_view text) {
  const auto [entries, ways, page] = threeNumbers(text);
  return shapeOf(entries, ways, page, kMaxPage);
}

HierarchyShape hostShape() {
  HierarchyShape shape{.l1 = {32 << 10, 8, 64},
                       .l2 = CacheShape{1 << 20, 16, 64},
                       .ll = {32 << 20, 16, 64},
                       .tlb = hostTlb().value_or(CacheShape{uint64_t{2048} * kPage, 8, kPage})};
  if (const std::vector<CacheShape> caches = hostCaches(); caches.size() >= 2) {
    shape.l1 = caches.front();
    shape.l2 = caches.size() > 2 ? std::optional(caches[1]) : std::nullopt;
    shape.ll = caches.back();
  }
  return shape;
}

} // namespace memreel::analysis
