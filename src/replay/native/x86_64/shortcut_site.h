// What Shortcuts are given to emit their code for one operation.
#pragma once

#include "replay/native/x86_64/value_cache.h"

#include <functional>

namespace memreel::replay::x86 {

/// The code may change rax, rdx, xmm0, xmm1 and the flags. It runs before the operation's own, but after a Store's.
struct ShortcutSite {
  Assembler &assembler;
  ValueCache &cache;
  /// Of an access: where its bytes are in the mirror.
  Xbyak::RegExp place;
  /// The operation is a comparison whose only use is the branch that follows, which gets no shortcut of its own.
  bool feedsBranch = false;
  /// Where to jump to have the watcher called after all. Ask nothing more of the cache after this.
  std::function<Xbyak::Label &()> otherwise;
  /// Emits code out of line, at the returned label.
  std::function<Xbyak::Label &(std::function<void()>)> rarely;
  /// A label that lasts until the function is compiled.
  std::function<Xbyak::Label &()> newLabel;
};

} // namespace memreel::replay::x86
