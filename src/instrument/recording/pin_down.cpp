#include "instrument/recording/pin_down.h"

#include "instrument/llvm_versions.h"
#include "instrument/recording/machine.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsX86.h>

using namespace llvm;

namespace memreel::instrument {
namespace {

Constant *withoutUndef(Constant *constant) {
  Type *type = constant->getType();
  if (isa<UndefValue>(constant))
    return type->isTargetExtTy() || type->isX86_AMXTy() || type->isTokenTy() ? constant : Constant::getNullValue(type);
  if (!isa<ConstantAggregate>(constant))
    return constant;
  SmallVector<Constant *> members;
  for (Value *member : constant->operand_values())
    members.push_back(withoutUndef(cast<Constant>(member)));
  if (auto *record = dyn_cast<StructType>(type))
    return ConstantStruct::get(record, members);
  return type->isArrayTy() ? ConstantArray::get(cast<ArrayType>(type), members) : ConstantVector::get(members);
}

/// Thread-local addresses differ between threads, so they become instructions, whose results can be logged.
void defineConstants(Instruction &instruction) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  const bool needsTheVariable =
      call && (call->isInlineAsm() || call->getIntrinsicID() == Intrinsic::threadlocal_address);
  for (Use &operand : instruction.operands()) {
    auto *constant = dyn_cast<Constant>(operand);
    if (!constant)
      continue;
    operand = constant = withoutUndef(constant);
    if (needsTheVariable || isa<ConstantData>(constant) || !constant->isThreadDependent())
      continue;
    auto *phi = dyn_cast<PHINode>(&instruction);
    BasicBlock *from = phi ? phi->getIncomingBlock(operand) : nullptr;
    Value *address = IRBuilder<>(phi ? from->getTerminator() : &instruction).Insert(new FreezeInst(constant));
    if (phi)
      phi->setIncomingValueForBlock(from, address);
    else
      operand = address;
  }
}

bool isFloatArithmetic(const Instruction &instruction) {
  return isa<BinaryOperator>(instruction) || isa<CallBase>(instruction);
}

void dropPromises(Instruction &instruction) {
  // Fast arithmetic keeps its flags, and its results are logged.
  if (!isa<FPMathOperator>(instruction))
    instruction.dropPoisonGeneratingFlags();
  else if (!isFloatArithmetic(instruction))
    instruction.copyFastMathFlags(FastMathFlags());
  instruction.dropPoisonGeneratingMetadata();
  instruction.setMetadata(LLVMContext::MD_invariant_load, nullptr);
  if (auto *call = dyn_cast<CallBase>(&instruction))
    for (const Attribute::AttrKind promise : kValuePromises)
      call->removeRetAttr(promise);
}

Value *keptBelow(IRBuilderBase &builder, Value *value, uint64_t bound) {
  Type *type = value->getType();
  if (!isUIntN(type->getScalarSizeInBits(), bound))
    return value;
  Constant *largest = ConstantInt::get(type, bound - 1);
  // x86 and AArch64 mask shift amounts by themselves, so this is mostly free.
  return isPowerOf2_64(bound) ? builder.CreateAnd(value, largest)
                              : builder.CreateSelect(builder.CreateICmpULT(value, largest), value, largest);
}

void boundLaneIndex(IRBuilderBase &builder, Instruction &instruction, unsigned operand) {
  if (auto *vector = dyn_cast<FixedVectorType>(instruction.getOperand(0)->getType())) {
    Value *index = builder.CreateZExtOrTrunc(instruction.getOperand(operand), builder.getInt64Ty());
    instruction.setOperand(operand, keptBelow(builder, index, vector->getNumElements()));
  }
}

void defineMask(ShuffleVectorInst &shuffle) {
  auto *source = dyn_cast<FixedVectorType>(shuffle.getOperand(0)->getType());
  if (!source)
    return;
  SmallVector<int> mask(shuffle.getShuffleMask());
  for (auto [position, pick] : enumerate(mask))
    if (pick < 0)
      pick = static_cast<int>(position % source->getNumElements());
  shuffle.setShuffleMask(mask);
}

void widenIndices(IRBuilderBase &builder, GetElementPtrInst &address) {
  for (Use &index : address.indices())
    if (!isa<Constant>(index) && index->getType()->isIntegerTy())
      index = builder.CreateSExtOrTrunc(index, builder.getInt64Ty());
}

void narrowSwitch(IRBuilderBase &builder, SwitchInst &choice) {
  Value *wide = choice.getCondition();
  if (wide->getType()->getIntegerBitWidth() <= 64)
    return;
  Value *which = builder.getInt32(0);
  for (auto &option : choice.cases()) {
    ConstantInt *number = builder.getInt32(option.getCaseIndex() + 1);
    which = builder.CreateSelect(builder.CreateICmpEQ(wide, option.getCaseValue()), number, which);
    option.setValue(number);
  }
  choice.setCondition(which);
}

/// The instruction that the backend would pick, whose result is defined for every input. Null if there is none.
Value *definedConversion(IRBuilderBase &builder, CastInst &conversion, const Machine &machine) {
  Value *real = conversion.getOperand(0);
  Type *from = real->getType();
  Type *to = conversion.getType();
  const bool isSigned = conversion.getOpcode() == Instruction::FPToSI;
  const unsigned bits = to->getScalarSizeInBits();
  const bool isFloat = from->getScalarType()->isFloatTy();
  if ((!isFloat && !from->getScalarType()->isDoubleTy()) || bits > 64)
    return nullptr;
  if (!machine.isX86) {
    Type *wide = to->getWithNewBitWidth(bits <= 32 ? 32 : 64);
    return builder.CreateTrunc(
        builder.CreateIntrinsic(isSigned ? Intrinsic::fptosi_sat : Intrinsic::fptoui_sat, {wide, from}, {real}), to);
  }
  const unsigned signedBits = isSigned ? bits : bits + 1;
  if (!machine.hasSse2 || signedBits > 64)
    return nullptr;
  if (auto *vector = dyn_cast<FixedVectorType>(from)) {
    const unsigned lanes = vector->getNumElements();
    if (!isFloat || signedBits > 32 || (lanes != 4 && (lanes != 8 || !machine.hasAvx)))
      return nullptr;
    const auto packed = lanes == 4 ? Intrinsic::x86_sse2_cvttps2dq : Intrinsic::x86_avx_cvtt_ps2dq_256;
    return builder.CreateTrunc(builder.CreateIntrinsic(packed, {}, {real}), to);
  }
  const auto narrow = isFloat ? Intrinsic::x86_sse_cvttss2si : Intrinsic::x86_sse2_cvttsd2si;
  const auto wide = isFloat ? Intrinsic::x86_sse_cvttss2si64 : Intrinsic::x86_sse2_cvttsd2si64;
  // Only the first lane is read, by the processor and by the recipe.
  Value *lanes = builder.CreateInsertElement(FixedVectorType::get(from, isFloat ? 4 : 2), real, uint64_t{0});
  return builder.CreateTrunc(builder.CreateIntrinsic(signedBits <= 32 ? narrow : wide, {}, {lanes}), to);
}

/// For a result that is logged. The backend converts to a whole register and assumes that the number was in range, so
/// the log and each user could see other bits of it. Truncating in the open leaves it nothing to assume.
Value *widenedConversion(IRBuilderBase &builder, CastInst &conversion) {
  Type *to = conversion.getType();
  const unsigned bits = to->getScalarSizeInBits();
  if (bits >= 64 || (bits == 32 && (to->isVectorTy() || isa<FPToSIInst>(conversion))))
    return nullptr;
  return builder.CreateTrunc(
      builder.CreateFPToSI(conversion.getOperand(0), to->getWithNewBitWidth(bits < 32 ? 32 : 64)), to);
}

Value *pinnedConversion(IRBuilderBase &builder, CastInst &conversion, const Machine &machine) {
  Value *defined = definedConversion(builder, conversion, machine);
  return defined ? defined : widenedConversion(builder, conversion);
}

/// x86 converts unsigned numbers by subtracting a bias, which makes zero negative when rounding is downwards.
Value *withoutNegativeZero(IRBuilderBase &builder, UIToFPInst &conversion, const Machine &machine) {
  Type *from = conversion.getSrcTy();
  Type *to = conversion.getDestTy();
  if (!machine.isX86 || (!from->isVectorTy() && (from->getIntegerBitWidth() < 64 || !to->isDoubleTy())))
    return nullptr;
  return builder.CreateUnaryIntrinsic(Intrinsic::fabs, builder.CreateUIToFP(conversion.getOperand(0), to));
}

/// As the backend does it with SSE 4.1. Unlike the C library's, its result depends on the rounding mode.
Value *roundedHalfAway(IRBuilderBase &builder, Value *real) {
  APFloat belowHalf(real->getType()->getScalarType()->getFltSemantics(), "0.5");
  belowHalf.next(true);
  Value *step = builder.CreateCopySign(ConstantFP::get(real->getType(), belowHalf), real);
  return builder.CreateUnaryIntrinsic(Intrinsic::trunc, builder.CreateFAdd(real, step));
}

bool isPlainFloatCall(const IntrinsicInst &call) {
  const Type *lane = call.getType()->getScalarType();
  return !call.getFastMathFlags().any() && (lane->isFloatTy() || lane->isDoubleTy());
}

Value *definedIntrinsic(IRBuilderBase &builder, IntrinsicInst &call, const Machine &machine) {
  const auto argument = [&](unsigned index) { return call.getArgOperand(index); };
  Type *type = call.getType();
  switch (call.getIntrinsicID()) {
  case Intrinsic::abs:
  case Intrinsic::ctlz:
  case Intrinsic::cttz:
    call.setArgOperand(1, builder.getFalse());
    return nullptr;
  case Intrinsic::round:
    return machine.hasSse41 && isPlainFloatCall(call) ? roundedHalfAway(builder, argument(0)) : nullptr;
  case Intrinsic::fmuladd:
    if (!isPlainFloatCall(call))
      return nullptr;
    if (machine.hasFma)
      return builder.CreateIntrinsic(Intrinsic::fma, {type}, {argument(0), argument(1), argument(2)});
    return builder.CreateFAdd(builder.CreateFMul(argument(0), argument(1)), argument(2));
#if LLVM_VERSION_MAJOR >= 19
  case Intrinsic::scmp:
  case Intrinsic::ucmp: {
    const auto less = call.getIntrinsicID() == Intrinsic::scmp ? CmpInst::ICMP_SLT : CmpInst::ICMP_ULT;
    return builder.CreateSub(builder.CreateZExt(builder.CreateICmp(less, argument(1), argument(0)), type),
                             builder.CreateZExt(builder.CreateICmp(less, argument(0), argument(1)), type));
  }
#endif
  default:
    return nullptr;
  }
}

/// Returns what replaces the instruction, if anything does.
Value *defineOperation(Instruction &instruction, const Machine &machine) {
  IRBuilder<> builder(&instruction);
  if (instruction.isShift())
    instruction.setOperand(1,
                           keptBelow(builder, instruction.getOperand(1), instruction.getType()->getScalarSizeInBits()));
  else if (isa<ExtractElementInst>(instruction))
    boundLaneIndex(builder, instruction, 1);
  else if (isa<InsertElementInst>(instruction))
    boundLaneIndex(builder, instruction, 2);
  else if (auto *shuffle = dyn_cast<ShuffleVectorInst>(&instruction))
    defineMask(*shuffle);
  else if (auto *address = dyn_cast<GetElementPtrInst>(&instruction))
    widenIndices(builder, *address);
  else if (auto *choice = dyn_cast<SwitchInst>(&instruction))
    narrowSwitch(builder, *choice);
  else if (isa<FPToSIInst, FPToUIInst>(instruction))
    return pinnedConversion(builder, cast<CastInst>(instruction), machine);
  else if (auto *conversion = dyn_cast<UIToFPInst>(&instruction))
    return withoutNegativeZero(builder, *conversion, machine);
  else if (auto *call = dyn_cast<IntrinsicInst>(&instruction))
    return definedIntrinsic(builder, *call, machine);
  return nullptr;
}

/// Whether a program with a bug, such as a missing `return`, may run into it. The backend emits no code for
/// `unreachable`, so the thread would go on with whatever lies next, and no recipe could follow.
bool mayBeReached(const UnreachableInst &end) {
  const auto neverReturns = [](const Instruction *before) {
    const auto *call = dyn_cast<CallBase>(before);
    return call && call->doesNotReturn();
  };
  if (const Instruction *before = end.getPrevNode())
    return !neverReturns(before);
  // A switch without a default case keeps its jump table free of a range check.
  return end.getParent()->isEntryBlock() || any_of(predecessors(end.getParent()), [&](const BasicBlock *block) {
           return !isa<SwitchInst>(block->getTerminator()) && !neverReturns(block->getTerminator());
         });
}

} // namespace

void pinDown(Function &function) {
  for (Argument &argument : function.args())
    for (const Attribute::AttrKind promise : kValuePromises)
      argument.removeAttr(promise);
  const Machine machine(function);
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    if (isa<AssumeInst>(instruction)) {
      instruction.eraseFromParent();
      continue;
    }
    if (auto *end = dyn_cast<UnreachableInst>(&instruction); end && mayBeReached(*end))
      IRBuilder<>(end).CreateIntrinsic(Intrinsic::trap, {}, ArrayRef<Value *>());
    defineConstants(instruction);
    dropPromises(instruction);
    if (Value *replacement = defineOperation(instruction, machine)) {
      instruction.replaceAllUsesWith(replacement);
      instruction.eraseFromParent();
    }
  }
}

} // namespace memreel::instrument
