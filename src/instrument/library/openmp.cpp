#include "instrument/library/openmp.h"

#include <llvm/IR/Module.h>
#include <llvm/Support/xxhash.h>

using namespace llvm;

namespace memreel::instrument {
namespace {

using format::Note;

bool isPassedTo(const Function &function, StringRef runtimeFunction) {
  return function.hasLocalLinkage() && any_of(function.uses(), [runtimeFunction](const Use &use) {
           const auto *call = dyn_cast<CallBase>(use.getUser());
           return call && call->isArgOperand(&use) && call->getCalledOperand()->getName().starts_with(runtimeFunction);
         });
}

void surround(Plan &plan, Note begin, Note end, unsigned argument, int64_t key) {
  Function &function = plan.function;
  IRBuilder<> builder(&*function.getEntryBlock().getSingleSuccessor()->getFirstInsertionPt());
  const bool hasAddress = argument < function.arg_size() && function.getArg(argument)->getType()->isPointerTy();
  plan.addStep(
      builder,
      {.address = hasAddress ? function.getArg(argument) : nullptr, .value = builder.getInt64(key), .note = begin});
  for (BasicBlock &block : function) {
    if (isa<ReturnInst>(block.getTerminator())) {
      builder.SetInsertPoint(block.getTerminator());
      plan.addStep(builder, {.note = end});
    }
  }
}

} // namespace

int64_t regionKey(const Value *outlined) {
  const auto *function = dyn_cast<Function>(outlined);
  return function ? static_cast<int64_t>(xxh3_64bits(function->getName()) ^
                                         xxh3_64bits(function->getParent()->getSourceFileName()))
                  : 0;
}

/// A region gets two thread numbers and then its shared variables. A task gets one, and the task.
void noteOutlinedFunction(Plan &plan) {
  if (isPassedTo(plan.function, "__kmpc_fork_"))
    surround(plan, Note::TeamBegin, Note::TeamEnd, 2, regionKey(&plan.function));
  else if (isPassedTo(plan.function, "__kmpc_omp_task_alloc"))
    surround(plan, Note::TaskBegin, Note::TaskEnd, 1, 0);
}

} // namespace memreel::instrument
