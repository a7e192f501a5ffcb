#include "guard/ir_passes.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/InstrTypes.h>

using namespace llvm;

namespace memreel::guard {

unsigned doubleToShift(Function &function) {
  unsigned replaced = 0;
  for (Instruction &add : make_early_inc_range(instructions(function))) {
    // Shifting an i1 by one gives poison, where the addition gives zero.
    if (add.getOpcode() != Instruction::Add || add.getOperand(0) != add.getOperand(1) ||
        add.getType()->isIntOrIntVectorTy(1))
      continue;
    Instruction *shift = BinaryOperator::CreateShl(add.getOperand(0), ConstantInt::get(add.getType(), 1));
    shift->insertInto(add.getParent(), add.getIterator());
    shift->copyIRFlags(&add);
    shift->copyMetadata(add);
    shift->takeName(&add);
    add.replaceAllUsesWith(shift);
    add.eraseFromParent();
    ++replaced;
  }
  return replaced;
}

} // namespace memreel::guard
