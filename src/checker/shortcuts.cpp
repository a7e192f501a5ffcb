#include "checker/shortcuts.h"

#include "replay/native/compiler.h"

#if defined(__x86_64__)
#include "checker/x86_64/access_shortcut.h"
#include "checker/x86_64/register_shortcut.h"

namespace memreel::checker {
namespace {

using format::Opcode;
using replay::Op;

bool isAccess(const Op &op) { return op.opcode == Opcode::Load || op.opcode == Opcode::Store; }

class X86Shortcuts final : public replay::Shortcuts {
public:
  explicit X86Shortcuts(CheckedProcess &process) : process_(process) {}

  void begin(const replay::Function &function, x86::Assembler &assembler) override {
    code_ = &process_.prepared(function);
    if (!routines_)
      routines_.emplace(assembler);
  }

  bool covers(const Op &op) const override {
    if (isAccess(op))
      return x86::AccessShortcut::covers(*code_, op);
    return code_->hintsOf(op).empty() && x86::RegisterShortcut::covers(op);
  }

  void emit(const Op &op, const replay::x86::ShortcutSite &site) override {
    if (isAccess(op))
      x86::AccessShortcut(*code_, op, site).emit(*routines_);
    else
      x86::RegisterShortcut(*code_, op, site).emit();
  }

private:
  CheckedProcess &process_;
  const CheckedFunction *code_ = nullptr;
  std::optional<x86::AccessRoutines> routines_;
};

} // namespace

std::shared_ptr<replay::Shortcuts> shortcutsFor(CheckedProcess &process) {
  return std::make_shared<X86Shortcuts>(process);
}

} // namespace memreel::checker

#else

std::shared_ptr<memreel::replay::Shortcuts> memreel::checker::shortcutsFor(CheckedProcess &) { return nullptr; }

#endif
