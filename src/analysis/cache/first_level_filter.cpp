#include "analysis/cache/first_level_filter.h"

#include "analysis/cache/cache_accesses.h"
#include "analysis/modern_cpu.h"

namespace memreel::analysis {
namespace {

using Kind = FilterOutput::Kind;

constexpr size_t kItemsInOutput = 4000; // few enough that malloc does not map new memory for each

std::vector<NearLevel::Way> heldByAge(const NearLevel &level) {
  std::vector<NearLevel::Way> held;
  std::ranges::copy_if(level.ways(), std::back_inserter(held),
                       [](const NearLevel::Way &way) { return way.line != kNoLine; });
  std::ranges::sort(held, {}, &NearLevel::Way::lastUse);
  return held;
}

} // namespace

FirstLevelFilter::FirstLevelFilter(const HierarchyShape &shape, Merges &merges,
                                   std::function<void(const FilterOutput &)> merge)
    : shape_(shape), parts_(shape.l1.line), merges_(merges), merge_(std::move(merge)) {}

void FirstLevelFilter::see(const Batch &batch) {
  if (batch.stream == 0)
    return;
  if (!l1_) {
    l1_.emplace(shape_.l1);
    tlb_.emplace(shape_.tlb);
  }
  accesses_.resize(batch.contextCount);
  counts_.resize(batch.contextCount + 1);
  output_.contexts = batch.contexts;
  output_.contextCount = batch.contextCount;
  output_.thread = batch.thread;
  const auto look = [&](std::span<const Touch> touches) {
    if (shape_.hasUsualLinesAndPages())
      runOnModernCpu([&] { filter<true>(touches, batch.process); });
    else
      filter<false>(touches, batch.process);
  };
  forEachCacheAccess(batch, look, [&](const Touch &store) {
    accesses_[store.context] += store.counted;
    counts_[ownerOf(store)].streamedLines += linesStartedBy(store, shape_.ll.line);
  });
}

template <bool IsUsual>
[[gnu::always_inline]] inline void FirstLevelFilter::filter(std::span<const Touch> touches, uint32_t process) {
  const LineParts parts = IsUsual ? LineParts(kUsualLineBytes) : parts_;
  const uint32_t pageBytes = IsUsual ? kUsualPageBytes : shape_.tlb.line;
  const unsigned pageShift = std::countr_zero(pageBytes);
  const uint32_t smallest = std::min(1U << parts.lineShift(), pageBytes);
  const uint64_t processBase = globalAddress(process, 0);
  NearLevel::Way *const *const pageGuesses = tlb_->guesses();
  NearLevel::Way *const *const guesses = l1_->guesses();
  uint64_t *const accesses = accesses_.data();
  uint64_t clock = clock_;
  for (const Touch &touch : touches) {
    accesses[touch.context] += touch.counted;
    const uint64_t address = processBase | localAddress(touch.address);
    if ((address & (smallest - 1)) + touch.size > smallest) [[unlikely]] {
      clock_ = clock;
      accessAnyhow(address, touch);
      clock = clock_;
      continue;
    }
    const uint64_t page = address >> pageShift;
    NearLevel::Way *entry = pageGuesses[NearLevel::slotOf(page)];
    if (entry->line != page) [[unlikely]]
      entry = &lookUpPage(page, ownerOf(touch));
    entry->lastUse = ++clock;
    const uint64_t line = address >> parts.lineShift();
    NearLevel::Way *way = guesses[NearLevel::slotOf(line)];
    if (way->line != line) [[unlikely]]
      way = &lookUp(address, 0, ownerOf(touch));
    way->use(clock, touch.write, parts.of(address, touch.size));
  }
  clock_ = clock;
}

/// For an access that spans lines or pages.
[[gnu::noinline]] void FirstLevelFilter::accessAnyhow(uint64_t address, const Touch &touch) {
  const uint32_t owner = ownerOf(touch);
  const uint64_t last = address + touch.size - 1;
  const unsigned pageShift = std::countr_zero(shape_.tlb.line);
  counts_[owner].extraTlbLookups += (last >> pageShift) - (address >> pageShift);
  for (uint64_t page = address >> pageShift; page <= last >> pageShift; ++page)
    lookUpPage(page, owner).lastUse = ++clock_;
  for (uint64_t first = address;; ++counts_[owner].extraLookups) {
    const uint64_t end = std::min(last, parts_.lastInLine(first)) + 1;
    lookUp(first, first - address, owner).use(++clock_, touch.write, parts_.of(first, end - first));
    if (end > last)
      return;
    first = end;
  }
}

[[gnu::always_inline]] inline NearLevel::Way &FirstLevelFilter::lookUp(uint64_t address, uint16_t offset,
                                                                       uint32_t owner) {
  const uint64_t line = address >> parts_.lineShift();
  NearLevel::Way &way = l1_->choose(line);
  if (way.line == line)
    return way;
  if (output_.items.size() + 2 > output_.items.capacity()) [[unlikely]]
    handOver();
  const bool isFirstUse = way.line == kNoLine;
  output_.items.push_back({address, owner, offset, isFirstUse ? Kind::FirstUse : Kind::Miss});
  if (way.owner == kUnknownOwner) [[unlikely]] {
    output_.items.push_back({0, owner, 0, Kind::FirstUseLeft});
    output_.firstUsesLeft.push_back(way);
  } else {
    counts_[way.owner].usedBytes += parts_.bytesIn(way.used);
    if (way.dirty)
      output_.items.push_back({way.line << parts_.lineShift(), owner, 0, Kind::WriteBack});
  }
  return way = {.line = line, .owner = isFirstUse ? kUnknownOwner : owner};
}

[[gnu::noinline]] NearLevel::Way &FirstLevelFilter::lookUpPage(uint64_t page, uint32_t owner) {
  NearLevel::Way &entry = tlb_->choose(page);
  if (entry.line == kNoLine)
    output_.items.push_back({page * shape_.tlb.line, owner, 0, Kind::FirstPageUse});
  else
    counts_[owner].tlbMisses += entry.line != page;
  entry.line = page;
  return entry;
}

[[gnu::noinline]] void FirstLevelFilter::handOver() {
  FilterOutput next{{}, {}, output_.contexts, output_.contextCount, output_.thread, {}, {}};
  next.items.reserve(kItemsInOutput);
  const auto output = std::make_shared<const FilterOutput>(std::exchange(output_, std::move(next)));
  const size_t ways = output->firstUsesLeft.size() + output->lastLines.size();
  merges_.add([this, output] { merge_(*output); }, output->items.capacity() * sizeof(FilterOutput::Item) +
                                                       ways * sizeof(NearLevel::Way) +
                                                       output->lastPages.size() * sizeof(uint64_t));
}

void FirstLevelFilter::finish() {
  if (!l1_)
    return;
  output_.lastLines = heldByAge(*l1_);
  for (const NearLevel::Way &entry : heldByAge(*tlb_))
    output_.lastPages.push_back(entry.line);
  handOver();
  l1_.reset();
}

} // namespace memreel::analysis
