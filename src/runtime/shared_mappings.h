// Tells the recorder what each shared mapping is backed by, so that a reader can follow one byte across processes, and
// across two addresses in one process. Call each of these just after the mapping's heap note.
#pragma once

#include "runtime/core/thread.h"

namespace memreel::runtime {

/// Takes mmap's arguments, and does nothing for a private mapping.
void noteSharedMapping(Thread &thread, const void *start, size_t size, int flags, int file, uint64_t offset);

/// mremap has moved, resized or duplicated what was at `old`.
void noteRemapping(Thread &thread, const void *old, const void *start, size_t size);

/// For a System V segment.
void noteAttachedSegment(Thread &thread, const void *start, size_t size, int segment);
/// The size of the latest shared mapping that started there, or zero if it is no longer remembered.
size_t sizeOfSharedMapping(const void *start);

} // namespace memreel::runtime
