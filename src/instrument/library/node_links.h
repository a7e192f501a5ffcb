// libstdc++ links the nodes of std::map, std::set and std::list inside its own binary. Which nodes such a call touches
// depends on the whole container, so no model could describe it. Traced code does the same work in line instead, with
// the code of node_links.c, and its loads and stores are recorded like any other, marked as the library's.
#pragma once

#include <llvm/IR/Function.h>

namespace memreel::instrument {

void inlineNodeLinks(llvm::ArrayRef<llvm::Function *> functions);

/// The name of the library function that an access stands for, or nothing.
llvm::StringRef inlinedLibraryFunction(const llvm::Instruction &access);
void markAsInlinedFrom(llvm::Instruction &access, llvm::StringRef function);

} // namespace memreel::instrument
