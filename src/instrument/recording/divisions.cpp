#include "instrument/recording/divisions.h"

#include "instrument/recording/machine.h"

#include <llvm/IR/InlineAsm.h>

using namespace llvm;

namespace memreel::instrument {

bool mayTrapInDividing(const Instruction &instruction) {
  return instruction.isIntDivRem() && !isa<Constant>(instruction.getOperand(1));
}

void fenceDivisions(const Plan &plan) {
  if (!Machine(plan.function).isX86 || plan.function.hasOptNone())
    return;
  for (BasicBlock *block : plan.blocks) {
    // A quotient and its remainder stay one instruction only if they share their divisor.
    SmallDenseMap<Value *, Value *> fenced;
    for (Instruction &instruction : *block) {
      Type *type = instruction.getType();
      if (!mayTrapInDividing(instruction) || !type->isIntegerTy() ||
          !plan.layout.isLegalInteger(type->getIntegerBitWidth()))
        continue;
      Value *divisor = instruction.getOperand(1);
      Value *&copy = fenced[divisor];
      if (!copy)
        copy = IRBuilder<>(&instruction)
                   .CreateCall(InlineAsm::get(FunctionType::get(type, type, false), "", "=r,0", true), divisor);
      instruction.setOperand(1, copy);
    }
  }
}

} // namespace memreel::instrument
