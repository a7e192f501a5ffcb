#include "analysis/heap/heap_journal.h"

#include "replay/module.h"
#include "support/hash.h"
#include "support/pointer_map.h"

namespace memreel::analysis {
namespace {

using Use = JournalPage::Use;

// A page is turned when it has this many changes or uses, or lasts this long.
constexpr size_t kEntriesInPage = 2048;
constexpr uint32_t kLongestPage = 1U << 30;

} // namespace

size_t HeapJournal::AllocatorHash::operator()(const Allocator &allocator) const {
  return support::PointerHash()(allocator.path) + 3 * support::PointerHash()(allocator.caller);
}

void HeapJournal::see(const Batch &batch) {
  if (!batch.inWindow)
    return;
  while (contexts_.size() < batch.contextCount) {
    const Context &context = (*batch.contexts)[contexts_.size()];
    // What `calloc` or `realloc` itself writes is no use of a block.
    const Site &site = *context.site;
    const uint8_t flags = site.kind == SiteKind::Read ? Use::kRead : isOfAllocator(site, batch) ? 0 : Use::kWritten;
    const bool isInHeap = context.declaration && context.declaration->kind == names::ObjectKind::Heap;
    contexts_.push_back({isInHeap ? context.declaration : nullptr, isInHeap ? UINT64_MAX : 0, flags});
  }
  const auto seeTouches = [&](size_t begin, size_t end) {
    listsAccesses_ ? list(batch, begin, end) : sumUp(batch, begin, end);
    page_.duration += batch.accessesIn(begin, end);
  };
  batch.forEachInOrder(seeTouches, [&](const auto &event) { seeEvent(event, batch); });
  if (page_.duration >= kLongestPage)
    turnPage();
}

/// A trace of format 1 does not name callees. There it is an access of the C library at the place of an allocation.
bool HeapJournal::isOfAllocator(const Site &site, const Batch &batch) const {
  if (const replay::ReplaySite &known = replay::replaySite(site); known.callee)
    return known.defines;
  const auto isHere = [&](const SourceLocation *call) {
    const SourceLocation &here = *site.location;
    return call && call->line == here.line && call->column == here.column && call->function == here.function;
  };
  return site.library &&
         (std::ranges::any_of(allocators_, [&](const auto &known) { return isHere(known.allocator.caller); }) ||
          std::ranges::any_of(batch.events, [&](const Event &event) {
            const auto *change = std::get_if<HeapChange>(&event.what);
            return change && change->allocates() && isHere(change->caller);
          }));
}

[[gnu::always_inline]] inline Use &HeapJournal::slotOf(uint64_t address) {
  return openUses_[support::hashToBits(address, kOpenUseBits) + (address != 0)];
}

[[gnu::always_inline]] inline Use &HeapJournal::openUse(BlockName block) {
  Use &use = slotOf(block.address);
  if (use.block != block) [[unlikely]]
    close(use, block);
  return use;
}

void HeapJournal::sumUp(const Batch &batch, size_t begin, size_t end) {
  const Touch *const touches = batch.touches.data();
  const Placement *const placements = batch.placements;
  const OfContext *const contexts = contexts_.data();
  const uint64_t processBase = globalAddress(batch.process, 0);
  for (size_t i = begin; i < end; ++i) {
    const Touch &touch = touches[i];
    const OfContext &context = contexts[touch.context];
    const BlockName block{(localAddress(placements[i].objectAddress) | processBase) & context.addressMask,
                          context.declaration};
    Use &use = openUse(block);
    use.bytes[touch.write] += touch.counted ? placements[i].sizeInObject * batch.accessesIn(i, i + 1) : 0;
    use.flags |= context.flags;
  }
}

void HeapJournal::list(const Batch &batch, size_t begin, size_t end) {
  for (size_t i = begin; i < end; ++i) {
    const Touch &touch = batch.touches[i];
    const Placement &placement = batch.placements[i];
    const OfContext &context = contexts_[touch.context];
    if (!context.declaration)
      continue;
    Use use{.block = {globalAddress(batch.process, placement.objectAddress), context.declaration},
            .context = touch.context,
            .offset = static_cast<uint16_t>(std::min<uint64_t>(touch.address - placement.objectAddress, UINT16_MAX)),
            .flags = context.flags};
    use.bytes[touch.write] = touch.counted ? placement.sizeInObject : 0;
    add(use);
  }
}

void HeapJournal::close(Use &use, BlockName next) {
  if (use.block.declaration)
    add(use);
  use = {.block = next};
}

void HeapJournal::add(const Use &use) {
  page_.uses.push_back(use);
  if (page_.uses.size() == kEntriesInPage)
    turnPage();
}

void HeapJournal::seeEvent(const LibraryWrite &write, const Batch &batch) {
  // The library reads a lock too. Whatever else it writes, the program may or may not read.
  if (const OfContext &context = contexts_[write.touch.context]; context.declaration)
    openUse({globalAddress(batch.process, write.placement.objectAddress), context.declaration}).flags |=
        write.isOfLock ? Use::kRead : Use::kWritten;
}

void HeapJournal::seeEvent(const Escape &escape, const Batch &batch) {
  if (escape.declaration->kind == names::ObjectKind::Heap)
    openUse({globalAddress(batch.process, escape.objectAddress), escape.declaration}).flags |= Use::kRead;
}

void HeapJournal::seeEvent(const HeapChange &change, const Batch &) {
  if (change.kind == HeapEventKind::Map || change.kind == HeapEventKind::Unmap)
    return;
  const bool pool = change.kind == HeapEventKind::PoolAllocate || change.kind == HeapEventKind::PoolRelease;
  const uint64_t address = globalAddress(change.process, change.address);
  if (Use &use = slotOf(address); use.block.address == address)
    close(use, {});

  JournalPage::KnownAllocator *known = nullptr;
  if (change.allocates()) {
    const Allocator allocator{change.path, change.caller, change.declaration, pool,
                              !pool && (change.byLibrary || !change.caller)};
    JournalPage::KnownAllocator *&entry = knownAllocators_[allocator];
    if (!entry)
      entry = &allocators_.emplace_back(JournalPage::KnownAllocator{allocator, std::nullopt});
    known = entry;
  }
  page_.changes.push_back({address, change.size, known, change.position.tick, change.position.stream, page_.duration,
                           static_cast<uint16_t>(page_.uses.size()), change.isResize, pool});
  if (page_.changes.size() == kEntriesInPage)
    turnPage();
}

void HeapJournal::turnPage() {
  const auto page = std::make_shared<const JournalPage>(std::exchange(page_, {}));
  page_.changes.reserve(page->changes.size());
  page_.uses.reserve(page->uses.size());
  merges_.add([this, page] { merge_(*page); }, sizeof *page + page->changes.capacity() * sizeof(JournalPage::Change) +
                                                   page->uses.capacity() * sizeof(Use));
}

void HeapJournal::finish() {
  for (Use &use : openUses_)
    close(use, {});
  turnPage();
}

} // namespace memreel::analysis
