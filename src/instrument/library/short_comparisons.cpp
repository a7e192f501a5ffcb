#include "instrument/library/short_comparisons.h"

#include "instrument/library/node_links.h"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace memreel::instrument {

void expandShortComparisons(Function &function) {
  constexpr uint64_t kMostBytes = 16;
  const DataLayout &layout = function.getParent()->getDataLayout();
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    auto *call = dyn_cast<CallInst>(&instruction);
    const Function *callee = call ? call->getCalledFunction() : nullptr;
    if (!callee || callee->getName() != "bcmp" || !callee->isDeclaration() || call->isNoBuiltin() ||
        function.hasOptNone() || call->arg_size() != 3 || !call->getType()->isIntegerTy())
      continue;
    const auto *bytes = dyn_cast<ConstantInt>(call->getArgOperand(2));
    if (!bytes || bytes->isZero() || bytes->getValue().ugt(kMostBytes))
      continue;
    IRBuilder<> builder(call);
    Type *type = builder.getIntNTy(8 * bytes->getZExtValue());
    const auto load = [&](Value *address) -> Value * {
      auto *fixed = dyn_cast<Constant>(address);
      Constant *known = fixed ? ConstantFoldLoadFromConstPtr(fixed, type, layout) : nullptr;
      if (known)
        return known;
      LoadInst *bytesThere = builder.CreateAlignedLoad(type, address, Align(1));
      markAsInlinedFrom(*bytesThere, "memcmp");
      return bytesThere;
    };
    Value *left = load(call->getArgOperand(0));
    call->replaceAllUsesWith(
        builder.CreateZExt(builder.CreateICmpNE(left, load(call->getArgOperand(1))), call->getType()));
    call->eraseFromParent();
  }
}

} // namespace memreel::instrument
