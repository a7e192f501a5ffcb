// The shortcut for an operation that is no access: what propagation.cpp does when nothing is uninitialised.
#pragma once

#include "checker/x86_64/shortcut.h"

namespace memreel::checker::x86 {

class RegisterShortcut : Shortcut {
public:
  using Shortcut::Shortcut;

  static bool covers(const replay::Op &op);
  void emit();

private:
  void clearResult(uint32_t words);
  void requireInitialised(format::Operand operand, Xbyak::Label &otherwise);
  void takeAddress(uint32_t variable);
  void move();
  void choose();
  void displace();
  void compute();
  bool uniteInputs();
};

} // namespace memreel::checker::x86
