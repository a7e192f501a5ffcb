#include "instrument/library/openmp.h"

#include <llvm/IR/Module.h>
#include <llvm/Support/xxhash.h>

using namespace llvm;

namespace memreel::instrument {
namespace {

using format::Note;

const CallBase *callGiven(const Function &function, StringRef runtimeFunction) {
  if (function.hasLocalLinkage())
    for (const Use &use : function.uses())
      if (const auto *call = dyn_cast<CallBase>(use.getUser());
          call && call->isArgOperand(&use) && call->getCalledOperand()->getName().starts_with(runtimeFunction))
        return call;
  return nullptr;
}

/// The task, and after it the addresses of its shared variables.
int64_t taskBytes(const CallBase &allocation) {
  int64_t bytes = 0;
  for (const unsigned argument : {3, 4})
    if (const auto *size =
            argument < allocation.arg_size() ? dyn_cast<ConstantInt>(allocation.getArgOperand(argument)) : nullptr)
      bytes += static_cast<int64_t>(alignTo(size->getZExtValue(), 8));
  return bytes;
}

Value *pointerArgument(Function &function, unsigned position) {
  return position < function.arg_size() && function.getArg(position)->getType()->isPointerTy()
             ? function.getArg(position)
             : nullptr;
}

void surround(Plan &plan, Note begin, Note end, Value *address, int64_t value) {
  Function &function = plan.function;
  IRBuilder<> builder(&*function.getEntryBlock().getSingleSuccessor()->getFirstInsertionPt());
  plan.addStep(builder, {.address = address, .value = builder.getInt64(value), .note = begin});
  for (BasicBlock &block : function) {
    if (isa<ReturnInst>(block.getTerminator())) {
      builder.SetInsertPoint(block.getTerminator());
      plan.addStep(builder, {.address = address, .value = builder.getInt64(value), .note = end});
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
  Function &function = plan.function;
  const CallBase *allocation = callGiven(function, "__kmpc_omp_task_alloc");
  allocation = allocation ? allocation : callGiven(function, "__kmpc_omp_target_task_alloc");
  if (callGiven(function, "__kmpc_fork_"))
    surround(plan, Note::TeamBegin, Note::TeamEnd, pointerArgument(function, 2), regionKey(&function));
  else if (allocation)
    surround(plan, Note::TaskBegin, Note::TaskEnd, pointerArgument(function, 1), taskBytes(*allocation));
  else if (callGiven(function, "__kmpc_taskloop")) // it copies the private variables of a loop's pattern
    surround(plan, Note::TaskBegin, Note::TaskEnd, nullptr, 0);
  else if (callGiven(function, "__kmpc_reduce") || callGiven(function, "__kmpc_copyprivate"))
    surround(plan, Note::Acquire, Note::Release,
             ConstantInt::get(Type::getInt64Ty(function.getContext()), kTeamExchanges), 0);
}

} // namespace memreel::instrument
