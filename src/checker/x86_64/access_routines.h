// The part of each access's shortcut that is the same for all of its size. Inline, it would crowd the processor's
// caches.
#pragma once

#include "checker/x86_64/shortcut.h"

namespace memreel::checker::x86 {

/// Each takes the address in rax, which it keeps, and gives the first ShadowMemory::Word in rdx. It sets the carry flag
/// instead if the access is not aligned, or crosses a page, or its page has no words yet.
class AccessRoutines {
public:
  explicit AccessRoutines(Assembler &assembler);

  const uint8_t *finding(uint32_t size) const { return finding_[size]; }
  /// This also takes the pointer's tag in rdx. It fails unless the access lies within that live object, and leaves the
  /// object in kJudgedWord.
  const uint8_t *judging(uint32_t size) const { return judging_[size]; }

private:
  void emit(Assembler &a, uint32_t size);

  std::array<const uint8_t *, replay::kUncheckedValueBytes + 1> finding_{};
  std::array<const uint8_t *, replay::kUncheckedValueBytes + 1> judging_{};
};

} // namespace memreel::checker::x86
