#include "instrument/recording/float_fences.h"

#include "instrument/recording/operations.h"

#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace memreel::instrument {
namespace {

bool rounds(const Value *value) {
  const auto *instruction = dyn_cast<Instruction>(value);
  return instruction && !isa<LoadInst>(value) && (!isa<CallBase>(value) || isa<IntrinsicInst>(value)) &&
         (nanBitsIn(*instruction) == NaNBits::Generated || isa<SIToFPInst, UIToFPInst>(value));
}

bool setsSign(const Instruction &instruction) {
  const auto *call = dyn_cast<IntrinsicInst>(&instruction);
  return isa<UnaryOperator>(instruction) || (call && call->getIntrinsicID() == Intrinsic::fabs);
}

bool choosesBetweenItsOperands(const FCmpInst &comparison) {
  return any_of(comparison.users(), [&](const User *user) {
    return isa<SelectInst>(user) && is_contained(user->operands(), comparison.getOperand(0));
  });
}

bool invitesSimplifying(const Instruction &user, const Use &operand) {
  if (!operand->getType()->isFPOrFPVectorTy())
    return false;
  // Its flags promise that it is no NaN, for one.
  if (const auto *fast = dyn_cast<FPMathOperator>(operand); fast && fast->getFastMathFlags().any())
    return true;
  if (const auto *comparison = dyn_cast<FCmpInst>(&user))
    return operand.getOperandNo() == 0 && choosesBetweenItsOperands(*comparison);
  if (setsSign(user))
    return rounds(operand);
  return rounds(&user) && (isa<Constant, UnaryOperator>(operand) || (isa<CastInst>(user) && isa<CastInst>(operand)));
}

} // namespace

void fenceFloats(const Plan &plan) {
  // Fast arithmetic has flags of its own. These would let the backend take liberties with the rest.
  for (const char *promise : {"no-nans-fp-math", "no-infs-fp-math", "no-signed-zeros-fp-math"})
    plan.function.removeFnAttr(promise);
  for (const auto &[value, users] : plan.slice) {
    auto *user = dyn_cast<Instruction>(value);
    if (!user || isa<PHINode>(user) || plan.given.contains(user))
      continue;
    for (Use &operand : user->operands())
      if (invitesSimplifying(*user, operand))
        operand = IRBuilder<>(user).CreateArithmeticFence(operand, operand->getType());
  }
}

} // namespace memreel::instrument
