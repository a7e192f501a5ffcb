// ELF notes, through which the runtime finds things in a loaded object with no relocation and no symbol.
#pragma once

#include "format/abi.h"

#include <llvm/IR/Module.h>

namespace memreel::instrument {

/// `to - (from + offset)` in 32 bits, which the linker works out.
llvm::Constant *distanceBetween(llvm::Constant *from, int64_t offset, llvm::Constant *to);

/// A note that points at each of `targets`, which lie in the same object. The caller lists it as used.
llvm::GlobalVariable &addNote(llvm::Module &module, abi::NoteType type, llvm::ArrayRef<llvm::Constant *> targets);

} // namespace memreel::instrument
