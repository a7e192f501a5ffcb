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
void FirstLevelFilter::filter(std::span<const Touch> touches, uint32_t process) {
  const LineParts parts = IsUsual ? LineParts(kUsualLineBytes) : parts_;
  const uint32_t pageBytes = IsUsual ? kUsualPageBytes : shape_.tlb.line;
  const unsigned pageShift = std::countr_zero(pageBytes);
  const uint32_t smallest = std::min(1U << parts.lineShift(), pageBytes);
  const uint64_t processBase = globalAddress(process, 0);
  NearLevel::Way *const *const pageGuesses = tlb_->guesses();
  NearLevel::Way *const *const guesses = l1_->guesses();
  uint64_t *const accesses = accesses_.data();
  uint64_t clock = clock_;
  const auto usePage = [&](uint64_t page, const Touch &touch) __attribute__((always_inline)) {
    NearLevel::Way *entry = pageGuesses[NearLevel::slotOf(page)];
    if (entry->line != page) [[unlikely]]
      entry = &lookUpPage(page, ownerOf(touch));
    entry->lastUse = ++clock;
  };
  const auto useLine = [&](uint64_t first, uint32_t bytes, uint16_t offset, const Touch &touch)
                           __attribute__((always_inline)) {
                             const uint64_t line = first >> parts.lineShift();
                             NearLevel::Way *way = guesses[NearLevel::slotOf(line)];
                             if (way->line != line) [[unlikely]]
                               way = &lookUp(first, offset, ownerOf(touch));
                             way->use(++clock, touch.write, parts.of(first, bytes));
                           };
  for (const Touch &touch : touches) {
    accesses[touch.context] += touch.counted;
    const uint64_t address = processBase | localAddress(touch.address);
    usePage(address >> pageShift, touch);
    if ((address & (smallest - 1)) + touch.size <= smallest) [[likely]] {
      useLine(address, touch.size, 0, touch);
      continue;
    }
    const uint64_t last = address + touch.size - 1;
    Counts &counts = counts_[ownerOf(touch)];
    for (uint64_t page = (address >> pageShift) + 1; page <= last >> pageShift; ++page, ++counts.extraTlbLookups)
      usePage(page, touch);
    counts.extraLookups += (last >> parts.lineShift()) - (address >> parts.lineShift());
    for (uint64_t first = address; first <= last; first = parts.lastInLine(first) + 1)
      useLine(first, std::min(last, parts.lastInLine(first)) + 1 - first, first - address, touch);
  }
  clock_ = clock;
}

[[gnu::always_inline]] inline NearLevel::Way &FirstLevelFilter::lookUp(uint64_t address, uint16_t offset,
                                                                       uint32_t owner) {
  const uint64_t line = address >> parts_.lineShift();
  NearLevel::Way &way = l1_->choose(line);
  if (way.line == line)
    return way;
  const bool isFirstUse = way.line == kNoLine;
  add({address, owner, offset, isFirstUse ? Kind::FirstUse : Kind::Miss});
  if (way.owner == kUnknownOwner) [[unlikely]] {
    add({0, owner, 0, Kind::FirstUseLeft});
    output_.firstUsesLeft.push_back(way);
  } else {
    counts_[way.owner].usedBytes += parts_.bytesIn(way.used);
    if (way.dirty)
      add({way.line << parts_.lineShift(), owner, 0, Kind::WriteBack});
  }
  return way = {.line = line, .owner = isFirstUse ? kUnknownOwner : owner};
}

[[gnu::always_inline]] inline void FirstLevelFilter::add(const FilterOutput::Item &item) {
  if (nextItem_ == itemsEnd_) [[unlikely]]
    handOver();
  *nextItem_++ = item;
}

[[gnu::noinline]] NearLevel::Way &FirstLevelFilter::lookUpPage(uint64_t page, uint32_t owner) {
  NearLevel::Way &entry = tlb_->choose(page);
  if (entry.line == kNoLine)
    add({page * shape_.tlb.line, owner, 0, Kind::FirstPageUse});
  else
    counts_[owner].tlbMisses += entry.line != page;
  entry.line = page;
  return entry;
}

[[gnu::noinline]] void FirstLevelFilter::handOver() {
  FilterOutput next{{}, {}, output_.contexts, output_.contextCount, output_.thread, {}, {}};
  next.items.resize(kItemsInOutput);
  output_.items.resize(nextItem_ - output_.items.data());
  nextItem_ = next.items.data();
  itemsEnd_ = nextItem_ + kItemsInOutput;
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
