#include "checker/heap_follower.h"

namespace memreel::checker {
namespace {

using format::HeapAction;
using format::HeapFamily;

/// A larger block may be unmapped when it is freed, and its addresses may then become a stack or a library unnoted.
constexpr uint64_t kLargestMarkedBlock = 64U << 10;

/// Others, such as `strdup` and `getline`, fill what they allocate, and may allocate for their own ends too.
bool leavesBlockUninitialised(const format::Callee &callee) {
  return callee.pointers.empty() || callee.family != format::AllocatorFamily::Malloc ||
         (callee.allocatorRoles & format::kReleasesBlock) || callee.name == "posix_memalign";
}

} // namespace

void HeapFollower::apply(const scan::HeapChange &change, const scan::Block *block, ThreadChecker *thread) {
  const HeapAction action = change.note.action();
  if (action == HeapAction::Map || action == HeapAction::Unmap) {
    process_.memory.fill(change.event.address, change.event.size, 0);
    if (block)
      process_.slotOfBlock(*block) = ObjectTable::kUnknownSlot;
  } else if (!change.allocates()) {
    release(change, block, thread);
  } else if (block) {
    allocate(change, *block, thread);
  }
}

void HeapFollower::markFreed(const TrackedObject &object, const ShadowMemory::PointerVisitor *lost) {
  process_.memory.fill(object.start, object.size, object.size <= kLargestMarkedBlock ? origin::kFreed : 0, lost);
}

TrackedObject &HeapFollower::resize(TrackedObject old, const scan::Block &block, Tag origin, Position when) {
  const ShadowMemory::PointerVisitor lost = [&](Tag tag) { process_.noteLoss(tag, when); };
  const uint64_t kept = std::min(old.size, block.size);
  process_.memory.fill(old.start + kept, old.size - kept, 0, &lost);
  // A block that stays where it is stays the same object, since programs go on using pointers into it.
  TrackedObject &object =
      block.address == old.start ? process_.objects[slotOf(old.tag)] : process_.addBlock(block, false);
  if (block.address != old.start) {
    process_.memory.copy(block.address, old.start, kept);
    if (block.address - old.start >= old.size && old.start - block.address >= block.size)
      markFreed(old, nullptr);
    process_.objects.end(slotOf(old.tag));
  }
  process_.slotOfBlock(block) = slotOf(object.tag);
  object.size = block.size;
  object.exposure = old.exposure;
  process_.memory.fill(block.address + kept, block.size - kept, old.exposure & kMayBeWritten ? 0 : origin);
  return object;
}

void HeapFollower::allocate(const scan::HeapChange &change, const scan::Block &block, ThreadChecker *thread) {
  if (change.note.action() == HeapAction::PoolAllocate) {
    // The pool may have filled the block before it said so, and its own bookkeeping leads to the block.
    TrackedObject &object = process_.addBlock(block, true);
    if (thread)
      thread->noteAllocation(object.tag);
    return;
  }
  // The rest of the block's last word would keep the whole word marked.
  if (const uint64_t end = block.address + block.size; end % 8 != 0 && process_.memory.at(end).tag == origin::kFreed)
    process_.memory.at(end) = {};
  const format::Callee *callee = thread ? thread->calleeAt(change.event.position) : nullptr;
  const bool isProgramsOwn = callee && (callee->allocatorRoles & format::kAllocatesBlock);
  const Tag origin = isProgramsOwn && !change.note.isZeroed() && leavesBlockUninitialised(*callee)
                         ? origin::ofAllocation(PackedPosition(callOf(change.event.position)))
                         : 0;
  const TrackedObject *old = nullptr;
  std::erase_if(resizes_, [&](const Resize &resize) {
    const TrackedObject *object = process_.objects.find(resize.tag);
    const bool isThisOne = resize.stream == change.instant.stream && change.isResize();
    // Another thread may be given the old block's bytes before the resize is noted, and their shadows are then lost.
    const bool isLost =
        object && !isThisOne && scan::Span{0, object->start, object->size}.overlaps(block.address, block.size);
    if (isLost) {
      process_.expose(resize.tag, kFullyExposed);
      process_.objects.end(slotOf(resize.tag));
    }
    old = isThisOne ? object : old;
    return isThisOne || isLost;
  });

  TrackedObject &object =
      old ? resize(*old, block, origin, callOf(change.event.position)) : process_.addBlock(block, false);
  const bool isKnown = isProgramsOwn && (old || !change.isResize());
  if (!old)
    process_.memory.fill(block.address, block.size, isKnown ? origin : 0);
  object.family = change.note.family();
  object.isFromLibrary = !isProgramsOwn || (origin == 0 && !change.note.isZeroed());
  if (thread)
    thread->noteAllocation(object.tag);
  if (!isKnown)
    process_.expose(object.tag, kFullyExposed);
}

void HeapFollower::release(const scan::HeapChange &change, const scan::Block *block, ThreadChecker *thread) {
  const Position when = callOf(change.event.position);
  const format::Callee *callee = thread ? thread->calleeAt(change.event.position) : nullptr;
  const bool isProgramsOwn = callee && (callee->allocatorRoles & format::kReleasesBlock);
  const bool isFromPool = change.note.action() == HeapAction::PoolRelease;
  // The program's own calls are judged as they are made, since the allocator may abort before anything is noted.
  if (!block && thread && !isProgramsOwn && !isFromPool && process_.heap().isFreed(change.event.address))
    reporter_.doubleFree(process_, thread->culpritAt(when, change.event.caller), change.event.address, 0);
  if (!block)
    return;
  const uint32_t slot = std::exchange(process_.slotOfBlock(*block), ObjectTable::kUnknownSlot);
  if (slot == ObjectTable::kUnknownSlot)
    return isFromPool ? void() : process_.memory.fill(block->address, block->size, 0);
  const TrackedObject &object = process_.objects[slot];
  if (change.isImplied && !isFromPool)
    return process_.objects.forget(slot);
  const HeapFamily family = change.note.family();
  if (isProgramsOwn && !isFromPool && family != object.family && family != HeapFamily::Unknown &&
      object.family != HeapFamily::Unknown)
    reporter_.mismatchedFree(thread->culpritAt(when, change.event.caller), object, family);
  if (change.isResize())
    return resizes_.push_back({change.instant.stream, object.tag});
  if (!isFromPool) {
    const ShadowMemory::PointerVisitor lost = [this, &when](Tag tag) { process_.noteLoss(tag, when); };
    markFreed(object, &lost);
  }
  process_.objects.end(slot);
}

} // namespace memreel::checker
