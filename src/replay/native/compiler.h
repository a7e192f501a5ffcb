// Translates checked recipes into this processor's code, which replays several times faster than the interpreter.
//
// The file never supplies machine code: it picks among fixed instruction sequences, whose operands recipe_check has
// bounded. Whatever is rare or subtle is left to the interpreter.
#pragma once

#include "replay/core.h"

namespace memreel::replay {

namespace x86 {
class Assembler;
struct ShortcutSite;
} // namespace x86

/// Code that does an OrderedWatcher's work on one process in its common cases, so that it need not be called.
class Shortcuts {
public:
  virtual ~Shortcuts() = default;
  /// The next operations are this function's. Code that they share may be emitted now.
  virtual void begin(const Function &function, x86::Assembler &assembler) = 0;
  /// Never asked of a call, a return or a range.
  virtual bool covers(const Op &op) const = 0;
  virtual void emit(const Op &op, const x86::ShortcutSite &site) = 0;
};

class NativeCompiler {
public:
  /// Null where there is none for the processor, executable memory is refused, or MEMREEL_INTERPRET is set.
  static std::unique_ptr<NativeCompiler> create();
  virtual ~NativeCompiler() = default;

  /// Sets the function's and its operations' native addresses. With `shortcuts`, the code is for an OrderedWatcher.
  /// Calls must not overlap.
  virtual void compile(Function &function, Shortcuts *shortcuts) = 0;
  /// Runs from `op`, which has a native address. Returns the operation at which the interpreter has to go on.
  virtual const Op *run(Core &core, const Op &op) const = 0;
};

} // namespace memreel::replay
