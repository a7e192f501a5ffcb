// Translates checked recipes into this processor's code, which replays several times faster than the interpreter.
//
// The file never supplies machine code: it picks among fixed instruction sequences, whose operands recipe_check has
// bounded. Whatever is rare or subtle is left to the interpreter.
#pragma once

#include "replay/core.h"

namespace memreel::replay {

class NativeCompiler {
public:
  /// Null where there is none for the processor, executable memory is refused, or MEMREEL_INTERPRET is set.
  static std::unique_ptr<NativeCompiler> create();
  virtual ~NativeCompiler() = default;

  /// Sets the function's and its operations' native addresses. Calls must not overlap.
  virtual void compile(Function &function) = 0;
  /// Runs from `op`, which has a native address. Returns the operation at which the interpreter has to go on.
  virtual const Op *run(Core &core, const Op &op) const = 0;
};

} // namespace memreel::replay
