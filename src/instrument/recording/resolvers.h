// Ifunc resolvers run before the runtime can start.
#pragma once

#include <llvm/IR/Module.h>

namespace memreel::instrument {

/// Has each resolver that may reach traced code in another module ask the runtime for a makeshift state first.
void prepareResolvers(llvm::Module &module);

} // namespace memreel::instrument
