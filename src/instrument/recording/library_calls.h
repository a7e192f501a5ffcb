// Plans what a recipe says about calls of code that may be untraced, from the table in instrument/library.
#pragma once

#include "format/callees.h"

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/IRBuilder.h>

namespace memreel::instrument {

struct Plan;
struct Step;

struct CallTraits {
  /// The callee is a library's, so most likely untraced. It is not announced and its arguments are not replayed. If
  /// the program defines it after all, that is slower but as exact.
  bool library = false;
  /// It neither synchronises with another thread or process, nor changes the floating-point mode. Allocation counts
  /// as calm, since the runtime orders that itself.
  bool calm = false;
  bool mayFork = false;
  /// It may return on another stack or thread, as swapcontext does.
  bool switchesStacks = false;
};

/// For a call that is no intrinsic. Inline assembly is a call if any trait is set: it has `switchesStacks` if it may
/// move the stack pointer or call out, `library` if it may set the floating-point mode or make a system call.
CallTraits traitsOf(const llvm::CallBase &call, const llvm::TargetLibraryInfo &library);

/// Once for a module's traced functions, before any is planned.
void prepareLibraryCalls(llvm::ArrayRef<llvm::Function *> functions);

/// For a Library or Announced call: names its callee in `step`, and adds the steps of the callee's model. That splits
/// blocks, so it takes linear time only if a block's later calls come first.
void planUntracedCall(Plan &plan, llvm::CallBase &call, Step &step);

} // namespace memreel::instrument
