// The shortcut for a Load or Store: what ThreadChecker::judge, loadShadow and storeShadow do when all is well.
//
// It may give up after it has done some words of a wide access, since doing those again changes nothing.
#pragma once

#include "checker/x86_64/access_routines.h"

namespace memreel::checker::x86 {

class AccessShortcut : Shortcut {
public:
  using Shortcut::Shortcut;

  static bool covers(const CheckedFunction &code, const replay::Op &op);
  void emit(const AccessRoutines &routines);

private:
  void loadAddress();
  // These two leave the address in rax, and the first ShadowMemory::Word in rdx.
  void judge(const AccessRoutines &routines);
  void findInFrame(const AccessRoutines &routines);
  void loadWords();
  void loadBytes();
  void storeWord(uint32_t index);
  void storeBytes();
  Xbyak::Address sized(const Xbyak::RegExp &place) const;

  Xbyak::Reg64 base_;
  Xbyak::Reg64 word_; // for a store, a copy of rdx
  Xbyak::Label *otherwise_ = nullptr;
};

} // namespace memreel::checker::x86
