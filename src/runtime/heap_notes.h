// Notes allocation and release in the calling thread's stream.
#pragma once

#include "runtime/core/process.h"
#include "runtime/core/thread.h"

namespace memreel::runtime {

/// One call of an allocator. Whatever that allocates or maps in turn is its own business, and is not noted.
class AllocatorCall {
public:
  [[gnu::always_inline]] explicit AllocatorCall(bool isNoted = true)
      : thread_(isNoted ? recordedThread() : nullptr), returnAddress_(__builtin_return_address(0)) {
    if (thread_ && thread_->insideAllocator)
      thread_ = nullptr;
    if (thread_)
      thread_->insideAllocator = true;
  }
  AllocatorCall(const AllocatorCall &) = delete;
  AllocatorCall &operator=(const AllocatorCall &) = delete;
  ~AllocatorCall() {
    if (thread_)
      thread_->insideAllocator = false;
  }

  /// Null if the call is not noted.
  Thread *thread() const { return thread_; }

  /// Call once the block is the thread's.
  void allocated(format::HeapOperation operation, const void *block, uint64_t size) {
    if (thread_)
      noteAllocation(operation, block, size);
  }

  /// Call while no other thread can be given the block. `released` may follow when that has changed.
  void mayRelease(const void *block) {
    if (thread_)
      order(block, false);
  }

  void released(format::HeapOperation operation, const void *block, uint64_t size = 0) {
    if (thread_)
      note(operation, block, size);
  }

private:
  bool isBetweenSegments() const;
  void order(const void *block, bool afterEveryone);
  void note(format::HeapOperation operation, const void *block, uint64_t size) const;
  void noteAllocation(format::HeapOperation operation, const void *block, uint64_t size);

  Thread *thread_;
  const void *returnAddress_;
  uint64_t stamp_ = 0;
};

} // namespace memreel::runtime
