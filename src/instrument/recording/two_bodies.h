// Gives each function a plain body beside its traced one, so that outside `memreel record` the program is the ordinary
// one. The plain body has the function's symbol, and starts with a jump to the traced body if its object is recorded.
//
//   TwoBodies bodies(module, chosen);  // copies the functions
//   ...                                // instruments the originals
//   bodies.connect(runtime);           // the copies take the originals' symbols
#pragma once

#include "instrument/recording/runtime_interface.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/IR/Module.h>

namespace memreel::instrument {

class TwoBodies {
public:
  /// A function that cannot be copied keeps only its traced body, which also runs when nothing is recorded.
  TwoBodies(llvm::Module &module, llvm::ArrayRef<llvm::Function *> functions);

  void connect(const RuntimeInterface &runtime);

private:
  llvm::Module &module_;
  llvm::DenseSet<const llvm::Function *> tracedBodies_;
  llvm::MapVector<llvm::Function *, llvm::Function *> plainBodies_;
};

} // namespace memreel::instrument
