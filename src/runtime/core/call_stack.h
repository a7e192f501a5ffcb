// Logs the chain of Frames, for a reader that does not know how the thread got where it is.
#pragma once

#include "runtime/core/thread.h"

namespace memreel::runtime {

inline abi::Frame *frameOf(uint64_t top) { return reinterpret_cast<abi::Frame *>(top & ~uint64_t{abi::kTopFlags}); }

inline constexpr uint64_t kOwnerMask = (1ULL << 48) - 1;
inline bool isOwnedBy(const abi::Frame &frame, Thread &thread) {
  return (frame.owner & kOwnerMask) == reinterpret_cast<uint64_t>(thread.state());
}

/// Lists `innermost`, if given, then `frame` and its callers, as far as this epoch has not listed them.
void logCallStack(Thread &thread, const format::StackFrame *innermost, abi::Frame *frame);

} // namespace memreel::runtime
