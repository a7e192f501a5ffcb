// What the shortcuts for one operation share: how to reach shadows and objects.
#pragma once

#include "checker/object_table.h"
#include "checker/shortcuts.h"
#include "replay/native/x86_64/shortcut_site.h"

namespace memreel::checker::x86 {

using replay::x86::Assembler;
using replay::x86::ShortcutSite;

inline Xbyak::Address coreWord(ShortcutWord word) {
  return replay::x86::coreField(offsetof(replay::Core, watcherWords) + sizeof(uint64_t) * word);
}

/// Turns a tag, or a slot, into the address of its TrackedObject.
inline void findObject(Assembler &a, const Xbyak::Reg64 &reg) {
  static_assert(sizeof(TrackedObject) == 3 << 4);
  a.and_(reg.cvt32(), (1U << pointer_tag::kSlotBits) - 1);
  a.lea(reg.cvt32(), Xbyak::util::ptr[reg + reg * 2]);
  a.shl(reg, 4);
  a.add(reg, coreWord(kObjectsWord));
}

class Shortcut {
public:
  Shortcut(const CheckedFunction &code, const replay::Op &op, const ShortcutSite &site)
      : code_(code), op_(op), site_(site), a_(site.assembler) {}

protected:
  /// Points rdx at the shadows of the registers, as the next two need.
  void findShadows() { a_.mov(Xbyak::util::rdx, coreWord(kShadowsWord)); }
  static Xbyak::RegExp shadowOf(uint32_t index) { return Xbyak::util::rdx + sizeof(Shadow) * index; }
  Xbyak::Address shadowOf(format::Operand operand) const {
    if (!operand.isConstant())
      return Xbyak::util::ptr[shadowOf(operand.index())];
    return site_.cache.pooled(0, code_.constantShadows[operand.index()].tag);
  }
  bool isPlainConstant(format::Operand operand) const {
    return operand.isConstant() && code_.constantShadows[operand.index()].isPlain();
  }
  /// Points `reg` at the TrackedObject of a variable of the frame.
  void findVariable(const Xbyak::Reg64 &reg, uint32_t variable) {
    a_.mov(reg, coreWord(kSlotsWord));
    a_.mov(reg.cvt32(), Xbyak::util::dword[reg + sizeof(uint32_t) * variable]);
    findObject(a_, reg);
  }

  // Masks for a Shadow.
  Xbyak::Address undefinedBits() const { return site_.cache.pooled(~0ULL, 0); }
  Xbyak::Address allButMixedPointers() const { return site_.cache.pooled(~0ULL, ~kMixedPointers); }

  const CheckedFunction &code_;
  const replay::Op &op_;
  const ShortcutSite &site_;
  Assembler &a_;
};

} // namespace memreel::checker::x86
