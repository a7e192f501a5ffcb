#include "runtime/heap_notes.h"

#include "runtime/core/ordering.h"
#include "runtime/core/stream.h"

#include <algorithm>
#include <link.h>
#include <span>

namespace memreel::runtime {
namespace {

using format::HeapAction;

/// For allocations in the middle of a segment, when the buffer cannot be changed.
constexpr uint32_t kSpareNotes = 256;
/// From about here on, a block is a mapping of its own, whose addresses any arena may have had.
constexpr uint64_t kLargeBlockBytes = 64U << 10;
constexpr unsigned kMaxLibraryFrames = 32;
constexpr unsigned kNotesAhead = 16;

bool isInDynamicLinker(const void *instruction) {
  const auto *header = reinterpret_cast<const ElfW(Ehdr) *>(_r_debug.r_ldbase);
  if (!header)
    return false;
  const std::span segments(reinterpret_cast<const ElfW(Phdr) *>(_r_debug.r_ldbase + header->e_phoff), header->e_phnum);
  const uint64_t offset = reinterpret_cast<uint64_t>(instruction) - _r_debug.r_ldbase;
  return std::ranges::any_of(segments, [offset](const ElfW(Phdr) & segment) {
    return segment.p_type == PT_LOAD && offset - segment.p_vaddr < segment.p_memsz;
  });
}

/// The first frame from `start` on whose point lacks `flag`, or `start` if there is none.
const abi::Frame *firstWithout(uint32_t flag, const abi::Frame *start, Thread &thread) {
  const abi::Frame *frame = start;
  for (unsigned depth = 0; frame && frame->function != 0 && depth < kMaxLibraryFrames;
       ++depth, frame = callerOf(thread.frames, *frame))
    if (!(frame->point & flag))
      return frame;
  return start;
}

uint64_t keyUnlessSame(const abi::Frame *frame, const abi::Frame *inner) {
  return frame == inner ? 0 : format::callKey(frame->function, frame->point & abi::kPointMask);
}

} // namespace

/// Traced code calls the dynamic linker unannounced, which allocates for the first use of a thread-local variable.
bool AllocatorCall::isBetweenSegments() const {
  return (thread_->head().top & abi::kCalling) ||
         (thread_->mayBeBetweenSegments() && !isInDynamicLinker(returnAddress_));
}

void AllocatorCall::order(const void *block, bool afterEveryone) {
  if (!isBetweenSegments()) [[unlikely]] {
    stamp_ = thread_->stamp();
    return;
  }
  if (afterEveryone || !(thread_->head().top & abi::kCalm))
    acquireAll(*thread_);
  stamp_ = orderByArena(*thread_, reinterpret_cast<uint64_t>(block));
}

void AllocatorCall::note(format::HeapOperation operation, const void *block, uint64_t size) const {
  format::StreamSlot &slot = thread_->slot();
  if (slot.noteCount >= format::kNotesPerBuffer - kSpareNotes) [[unlikely]] {
    if (isBetweenSegments())
      switchBuffer(*thread_, slot.progress);
    else if (slot.noteCount >= format::kNotesPerBuffer)
      return reportGap(format::GapKind::DroppedHeapNote);
  }
  const abi::Frame *caller = callingFrame(*thread_);
  const abi::Frame *receiver = firstWithout(abi::kPointReturnsBlock, caller, *thread_);
  const abi::Frame *user = firstWithout(abi::kPointInLibrary, receiver, *thread_);
  // The recorder's core has read these lines last.
  __builtin_prefetch(thread_->buffer->notes + slot.noteCount + kNotesAhead, 1);
  thread_->buffer->notes[slot.noteCount] = {slot.progress,
                                            stamp_,
                                            reinterpret_cast<uint64_t>(block),
                                            size,
                                            caller ? caller->function : 0,
                                            (caller ? caller->point << 8 : 0) | operation.pack(),
                                            keyUnlessSame(receiver, caller),
                                            keyUnlessSame(user, receiver)};
  std::atomic_signal_fence(std::memory_order_release); // a note that the recorder can see is whole
  ++slot.noteCount;
}

void AllocatorCall::noteAllocation(format::HeapOperation operation, const void *block, uint64_t size) {
  order(block, size >= kLargeBlockBytes || operation.action == HeapAction::Map);
  note(operation, block, size);
}

} // namespace memreel::runtime
