// Decides which functions are instrumented. Decisions are function attributes, so they last through LTO.
#pragma once

#include "instrument/options.h"

#include <llvm/IR/Module.h>

namespace memreel::instrument {

/// Marks the functions that the user's globs leave out.
void applyGlobs(llvm::Module &module, const Options &options);

/// Stops the inliner from moving code that a glob names to the other side of the selection.
void keepSelectionApart(llvm::Module &module, const Options &options);

/// The functions to instrument. Code that must not be traced (ifunc resolvers, which run before relocation, and
/// `_TraceMemory`) first gets untraced copies of what it calls.
llvm::SmallVector<llvm::Function *> chooseFunctions(llvm::Module &module);

/// Keeps everything now in `module` from being instrumented again.
void markInstrumented(llvm::Module &module);

bool wasInstrumented(const llvm::Module &module);

} // namespace memreel::instrument
