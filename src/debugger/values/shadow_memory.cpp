#include "debugger/values/shadow_memory.h"

#include "debugger/execution/debug_symbols.h"
#include "names/parts.h"

namespace memreel::debugger {
namespace {

constexpr size_t kMaxPages = 32U << 10;

} // namespace

ShadowMemory::ShadowMemory(DebugSymbols &symbols) : symbols_(symbols) {}
ShadowMemory::~ShadowMemory() = default;

ShadowMemory::Page *ShadowMemory::findPage(uint64_t address) {
  const uint64_t number = address / kPageBytes;
  auto &[recentNumber, recent] = recentPages_[number % recentPages_.size()];
  if (!recent || recentNumber != number) {
    const auto found = pages_.find(number);
    recentNumber = number;
    recent = found == pages_.end() ? nullptr : found->second.get();
  }
  return recent;
}

ShadowMemory::Page &ShadowMemory::pageAt(uint64_t address) {
  if (Page *known = findPage(address))
    return *known;
  if (pages_.size() == kMaxPages)
    clear();
  return *(pages_[address / kPageBytes] = std::make_unique<Page>());
}

void ShadowMemory::clear() {
  if (pages_.empty())
    return;
  pages_ = decltype(pages_)();
  recentPages_ = {};
}

std::optional<std::pair<uint8_t, Knowledge>> ShadowMemory::find(uint64_t address) {
  const Page *page = findPage(address);
  const uint64_t offset = address % kPageBytes;
  if (!page || page->states[offset] == kNotCached)
    return std::nullopt;
  return std::pair(page->bytes[offset], page->states[offset] == kKnown ? Knowledge::Known : Knowledge::Unseen);
}

void ShadowMemory::remember(uint64_t address, uint8_t byte, Knowledge knowledge) {
  isInUse_ = true;
  Page &page = pageAt(address);
  page.bytes[address % kPageBytes] = byte;
  page.states[address % kPageBytes] = knowledge == Knowledge::Known ? kKnown : kUnseen;
}

void ShadowMemory::forget(uint64_t address, uint64_t size) {
  if (size / kPageBytes > kMaxPages)
    return clear();
  while (size > 0) {
    const uint64_t count = std::min(size, kPageBytes - address % kPageBytes);
    if (Page *page = findPage(address))
      std::fill_n(page->states.begin() + address % kPageBytes, count, kNotCached);
    address += count;
    size -= count;
  }
}

void ShadowMemory::beginRun(scan::Instant now) {
  const bool goesOn = now.stream == last_.stream && now.tick == last_.tick;
  if (!goesOn)
    heap_.reset();
  if (!goesOn || symbols_.names().timeline().hasThreads())
    clear();
  last_ = now;
}

void ShadowMemory::followHeap(scan::Instant now) {
  if (!isInUse_)
    return;
  if (!heap_) {
    heap_ = std::make_unique<scan::HeapCursor>(symbols_.names().heap().at(now));
    clear();
  }
  if (!heap_->isBehind(now))
    return;
  const scan::HeapCursor::Visitor visit = [this](const scan::HeapChange &change, const scan::Block *block) {
    forget(change.event.address, block ? block->size : change.event.size);
  };
  heap_->advanceTo(now, &visit);
}

void ShadowMemory::takeRecord(const replay::Record &record, scan::Instant next) {
  last_ = next;
  if (record.site->givesFrame)
    if (const names::FrameLayout *layout = symbols_.names().parts().program().frameOf(record.address))
      forget(record.value + layout->low, layout->size);
  if (record.site->kind > SiteKind::Write)
    return followHeap(next);
  uint64_t address = record.address;
  for (std::span<const uint8_t> rest = record.bytes(); !rest.empty();) {
    const uint64_t offset = address % kPageBytes;
    const size_t count = std::min(rest.size(), kPageBytes - offset);
    Page &page = pageAt(address);
    std::memcpy(&page.bytes[offset], rest.data(), count);
    std::memset(&page.states[offset], kKnown, count);
    address += count;
    rest = rest.subspan(count);
  }
}

} // namespace memreel::debugger
