// The recording pass: emits each function's recipe and the inline code that logs what a reader cannot work out.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/IR/PassManager.h>

namespace memreel::instrument {

struct RecordingOptions {
  unsigned mirrorBits = 26;
  bool forJit = false;
};

/// Instruments the `chosen` functions of `module` for recording. They hold no aggregate loads or stores.
void recordModule(llvm::Module &module, llvm::ArrayRef<llvm::Function *> chosen, const RecordingOptions &options,
                  llvm::FunctionAnalysisManager &analyses);

} // namespace memreel::instrument
