#include "instrument/recording/operations.h"

#include "instrument/recording/value_layout.h"

#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace memreel::instrument {
namespace {

using format::Opcode;
using format::Rounding;
using Operations = SmallVector<Operation, 2>;

constexpr int64_t kMaxSharedOffset = 64 << 10;

constexpr std::pair<unsigned, Opcode> kInstructions[] = {
    {Instruction::Add, Opcode::Add},
    {Instruction::Sub, Opcode::Subtract},
    {Instruction::Mul, Opcode::Multiply},
    {Instruction::And, Opcode::And},
    {Instruction::Or, Opcode::Or},
    {Instruction::Xor, Opcode::Xor},
    {Instruction::Shl, Opcode::ShiftLeft},
    {Instruction::LShr, Opcode::ShiftRight},
    {Instruction::AShr, Opcode::ShiftRightSigned},
    {Instruction::UDiv, Opcode::Divide},
    {Instruction::SDiv, Opcode::DivideSigned},
    {Instruction::URem, Opcode::Remainder},
    {Instruction::SRem, Opcode::RemainderSigned},
    {Instruction::Trunc, Opcode::Resize},
    {Instruction::ZExt, Opcode::Resize},
    {Instruction::PtrToInt, Opcode::Resize},
    {Instruction::IntToPtr, Opcode::Resize},
    {Instruction::SExt, Opcode::SignExtend},
    {Instruction::FAdd, Opcode::FloatAdd},
    {Instruction::FSub, Opcode::FloatSubtract},
    {Instruction::FMul, Opcode::FloatMultiply},
    {Instruction::FDiv, Opcode::FloatDivide},
    {Instruction::FPExt, Opcode::FloatResize},
    {Instruction::FPTrunc, Opcode::FloatResize},
    {Instruction::SIToFP, Opcode::SignedToFloat},
    {Instruction::UIToFP, Opcode::UnsignedToFloat},
};

constexpr std::pair<unsigned, Opcode> kIntrinsics[] = {
    {Intrinsic::abs, Opcode::Abs},
    {Intrinsic::bswap, Opcode::ByteSwap},
    {Intrinsic::bitreverse, Opcode::BitReverse},
    {Intrinsic::ctpop, Opcode::PopCount},
    {Intrinsic::ctlz, Opcode::LeadingZeros},
    {Intrinsic::cttz, Opcode::TrailingZeros},
    {Intrinsic::umin, Opcode::Min},
    {Intrinsic::smin, Opcode::MinSigned},
    {Intrinsic::umax, Opcode::Max},
    {Intrinsic::smax, Opcode::MaxSigned},
    {Intrinsic::uadd_sat, Opcode::AddSaturated},
    {Intrinsic::sadd_sat, Opcode::AddSaturatedSigned},
    {Intrinsic::usub_sat, Opcode::SubtractSaturated},
    {Intrinsic::ssub_sat, Opcode::SubtractSaturatedSigned},
    {Intrinsic::fshl, Opcode::FunnelLeft},
    {Intrinsic::fshr, Opcode::FunnelRight},
    {Intrinsic::ptrmask, Opcode::And},
    {Intrinsic::sqrt, Opcode::FloatSqrt},
    {Intrinsic::fma, Opcode::FloatMultiplyAdd},
    {Intrinsic::fptosi_sat, Opcode::FloatToSignedSaturated},
    {Intrinsic::fptoui_sat, Opcode::FloatToUnsignedSaturated},
    {Intrinsic::x86_sse_cvttss2si, Opcode::FloatToSigned},
    {Intrinsic::x86_sse_cvttss2si64, Opcode::FloatToSigned},
    {Intrinsic::x86_sse2_cvttsd2si, Opcode::FloatToSigned},
    {Intrinsic::x86_sse2_cvttsd2si64, Opcode::FloatToSigned},
    {Intrinsic::x86_sse2_cvttps2dq, Opcode::FloatToSigned},
    {Intrinsic::x86_avx_cvtt_ps2dq_256, Opcode::FloatToSigned},
};

constexpr std::pair<unsigned, Rounding> kRoundings[] = {
    {Intrinsic::floor, Rounding::Down},        {Intrinsic::ceil, Rounding::Up},
    {Intrinsic::trunc, Rounding::TowardsZero}, {Intrinsic::rint, Rounding::Current},
    {Intrinsic::nearbyint, Rounding::Current}, {Intrinsic::round, Rounding::HalfAway},
};

constexpr std::pair<unsigned, Opcode> kReductions[] = {
    {Intrinsic::vector_reduce_add, Opcode::Add},        {Intrinsic::vector_reduce_mul, Opcode::Multiply},
    {Intrinsic::vector_reduce_and, Opcode::And},        {Intrinsic::vector_reduce_or, Opcode::Or},
    {Intrinsic::vector_reduce_xor, Opcode::Xor},        {Intrinsic::vector_reduce_umin, Opcode::Min},
    {Intrinsic::vector_reduce_smin, Opcode::MinSigned}, {Intrinsic::vector_reduce_umax, Opcode::Max},
    {Intrinsic::vector_reduce_smax, Opcode::MaxSigned},
};

constexpr std::pair<unsigned, std::pair<Opcode, Opcode>> kCheckedArithmetic[] = {
    {Intrinsic::uadd_with_overflow, {Opcode::Add, Opcode::AddOverflows}},
    {Intrinsic::sadd_with_overflow, {Opcode::Add, Opcode::AddOverflowsSigned}},
    {Intrinsic::usub_with_overflow, {Opcode::Subtract, Opcode::Less}},
    {Intrinsic::ssub_with_overflow, {Opcode::Subtract, Opcode::SubtractOverflowsSigned}},
    {Intrinsic::umul_with_overflow, {Opcode::Multiply, Opcode::MultiplyOverflows}},
    {Intrinsic::smul_with_overflow, {Opcode::Multiply, Opcode::MultiplyOverflowsSigned}},
};

constexpr std::pair<unsigned, Opcode> kComparisons[] = {
    {CmpInst::ICMP_EQ, Opcode::Equal},        {CmpInst::ICMP_NE, Opcode::NotEqual},
    {CmpInst::ICMP_ULT, Opcode::Less},        {CmpInst::ICMP_SLT, Opcode::LessSigned},
    {CmpInst::ICMP_ULE, Opcode::LessOrEqual}, {CmpInst::ICMP_SLE, Opcode::LessOrEqualSigned},
};

template <class Rule, size_t kCount>
std::optional<Rule> lookUp(const std::pair<unsigned, Rule> (&table)[kCount], unsigned key) {
  for (const auto &[candidate, rule] : table)
    if (candidate == key)
      return rule;
  return std::nullopt;
}

Intrinsic::ID intrinsicOf(const Instruction &instruction) {
  const auto *call = dyn_cast<IntrinsicInst>(&instruction);
  return call ? call->getIntrinsicID() : Intrinsic::not_intrinsic;
}

/// Fast-math results, and floating-point types but float and double, have no rule.
bool isBasicFloat(const Instruction &instruction, Type *type) {
  if (!type->isFPOrFPVectorTy())
    return true;
  const bool fast = (isa<FPMathOperator>(instruction) && instruction.getFastMathFlags().any()) ||
                    instruction.getFunction()->getFnAttribute("unsafe-fp-math").getValueAsBool();
  return (!fast || isa<FCmpInst>(instruction)) &&
         (type->getScalarType()->isFloatTy() || type->getScalarType()->isDoubleTy());
}

class Rules {
public:
  explicit Rules(Instruction &instruction) : in_(instruction), layout_(instruction.getModule()->getDataLayout()) {}

  Operations find() {
    if (const auto opcode = lookUp(kInstructions, in_.getOpcode()))
      return arithmetic(*opcode);
    switch (in_.getOpcode()) {
    case Instruction::ICmp:
      return compare(cast<ICmpInst>(in_));
    case Instruction::FCmp:
      return arithmetic(Opcode::FloatCompare, cast<FCmpInst>(in_).getPredicate());
    case Instruction::FNeg:
      return onSign(Opcode::Xor, true);
    case Instruction::Select:
      return select();
    case Instruction::BitCast:
      return bitCast();
    case Instruction::Freeze:
      return isa<Constant>(operand(0)) && cast<Constant>(operand(0))->isThreadDependent()
                 ? Operations{}
                 : Operations{frozen(move({operand(0)}))};
    case Instruction::GetElementPtr:
      return address(cast<GetElementPtrInst>(in_));
    case Instruction::ExtractElement:
      return onVector(Opcode::Extract, {{operand(0)}, {operand(1)}});
    case Instruction::InsertElement:
      return onVector(Opcode::Insert, {{operand(0)}, {operand(1)}, {operand(2)}});
    case Instruction::ShuffleVector:
      return shuffle(cast<ShuffleVectorInst>(in_));
    case Instruction::ExtractValue:
      return {move({operand(0), memberWord(operand(0)->getType(), cast<ExtractValueInst>(in_).getIndices(), layout_)})};
    case Instruction::InsertValue:
      return insertMember(cast<InsertValueInst>(in_));
    default:
      return intrinsic(intrinsicOf(in_));
    }
  }

private:
  Value *operand(unsigned index) const { return in_.getOperand(index); }

  Operations lanewise(Opcode opcode, Type *result, ArrayRef<Input> inputs, int32_t immediate = 0) const {
    const auto to = laneShapeOf(result, layout_);
    const auto from = laneShapeOf(inputs[0].value->getType(), layout_);
    if (!to || !from)
      return {};
    return {{{.opcode = opcode,
              .bits = static_cast<uint8_t>(to->bits),
              .fromBits = static_cast<uint8_t>(from->bits),
              .lanes = static_cast<uint16_t>(to->lanes),
              .immediate = immediate},
             SmallVector<Input, 3>(inputs)}};
  }

  Operations arithmetic(Opcode opcode, int32_t immediate = 0) const {
    Type *from = operand(0)->getType();
    const bool converts = from->isFPOrFPVectorTy() != in_.getType()->isFPOrFPVectorTy();
    if (!isBasicFloat(in_, from) || !isBasicFloat(in_, in_.getType()) ||
        (converts && std::max(from->getScalarSizeInBits(), in_.getType()->getScalarSizeInBits()) > 64))
      return {};
    SmallVector<Input, 3> inputs;
    for (unsigned i = 0; i < format::laneOperandCount(opcode); ++i)
      inputs.push_back({operand(i)});
    return lanewise(opcode, in_.getType(), inputs, immediate);
  }

  static Operation frozen(Operation move) {
    move.instruction.immediate = format::kFreezes;
    return move;
  }

  Operation move(Input from, uint32_t toWord = 0, Type *type = nullptr) const {
    return {{.opcode = Opcode::Move, .size = wordsOf(type ? type : in_.getType(), layout_), .result = toWord}, {from}};
  }

  Operations compare(const ICmpInst &comparison) const {
    if (const auto opcode = lookUp(kComparisons, comparison.getPredicate()))
      return arithmetic(*opcode);
    return lanewise(*lookUp(kComparisons, comparison.getSwappedPredicate()), in_.getType(),
                    {{operand(1)}, {operand(0)}});
  }

  Constant *signMask(bool onlySign) const {
    const APInt sign = APInt::getSignMask(in_.getType()->getScalarSizeInBits());
    Type *integers = in_.getType()->getWithNewType(Type::getIntNTy(in_.getContext(), sign.getBitWidth()));
    return ConstantInt::get(integers, onlySign ? sign : ~sign);
  }

  Operations onSign(Opcode opcode, bool onlySign) const {
    if (!isBasicFloat(in_, in_.getType()))
      return {};
    return lanewise(opcode, in_.getType(), {{operand(0)}, {signMask(onlySign)}});
  }

  Operations copySign() const {
    if (!isBasicFloat(in_, in_.getType()))
      return {};
    Operations all = lanewise(Opcode::Xor, in_.getType(), {{operand(0)}, {operand(1)}});
    append_range(all, lanewise(Opcode::And, in_.getType(), {{&in_}, {signMask(true)}}));
    append_range(all, lanewise(Opcode::Xor, in_.getType(), {{&in_}, {operand(0)}}));
    return all;
  }

  Operations select() const {
    const SmallVector<Input, 3> inputs{{operand(1)}, {operand(2)}, {operand(0)}};
    if (operand(0)->getType()->isVectorTy())
      return lanewise(Opcode::Select, in_.getType(), inputs);
    return {{{.opcode = Opcode::Choose, .size = wordsOf(in_.getType(), layout_)}, inputs}};
  }

  Operations bitCast() const {
    Type *from = operand(0)->getType();
    Type *to = in_.getType();
    const auto isPlain = [&](Type *type) { return !type->isVectorTy() || isDense(type, layout_); };
    const auto isBits = [](Type *type) { return type->isVectorTy() && type->getScalarType()->isIntegerTy(1); };
    if (isPlain(from) && isPlain(to))
      return {move({operand(0)})};
    if (isBits(from) && isPlain(to))
      return onVector(Opcode::PackBits, {{operand(0)}});
    if (isPlain(from) && isBits(to))
      return onVector(Opcode::UnpackBits, {{operand(0)}}, to);
    return {};
  }

  /// `lanes` and `bits` describe `vector`, by default the first input.
  Operations onVector(Opcode opcode, ArrayRef<Input> inputs, Type *vector = nullptr, int32_t immediate = 0) const {
    Operations found = lanewise(opcode, vector ? vector : inputs[0].value->getType(), inputs, immediate);
    for (Operation &operation : found)
      operation.instruction.fromBits = operation.instruction.bits;
    return found;
  }

  Operations shuffle(const ShuffleVectorInst &shuffle) const {
    Operations found = onVector(Opcode::Shuffle, {{operand(0)}, {operand(1)}}, in_.getType());
    for (Operation &operation : found) {
      operation.instruction.size = cast<FixedVectorType>(operand(0)->getType())->getNumElements();
      append_range(operation.list, shuffle.getShuffleMask());
    }
    return found;
  }

  Operations insertMember(const InsertValueInst &insert) const {
    return {move({operand(0)}),
            move({operand(1)}, memberWord(in_.getType(), insert.getIndices(), layout_), operand(1)->getType())};
  }

  Operations address(GetElementPtrInst &address) const {
    if (layout_.getIndexTypeSizeInBits(in_.getType()) != 64)
      return {};
    Type *word = layout_.getIndexType(in_.getType());
    Value *soFar = address.getPointerOperand();
    if (soFar->getType() != in_.getType())
      return {};
    Operations all;
    uint64_t offset = 0;
    for (auto index = gep_type_begin(address); index != gep_type_end(address); ++index) {
      const auto *constant = dyn_cast<ConstantInt>(index.getOperand());
      if (StructType *record = index.getStructTypeOrNull()) {
        offset += layout_.getStructLayout(record)->getElementOffset(
            cast<Constant>(index.getOperand())->getUniqueInteger().getZExtValue());
        continue;
      }
      const TypeSize stride = index.getSequentialElementStride(layout_);
      if (stride.isScalable())
        return {};
      if (constant) {
        offset += stride.getFixedValue() * constant->getValue().sextOrTrunc(64).getZExtValue();
        continue;
      }
      if (index.getOperand()->getType() != word || !isInt<32>(stride.getFixedValue()))
        return {};
      append_range(all, lanewise(Opcode::AddScaled, word, {{soFar}, {index.getOperand()}}, stride.getFixedValue()));
      soFar = &in_;
    }
    if (offset != 0 || all.empty())
      append_range(all, lanewise(Opcode::Add, word, {{soFar}, {ConstantInt::get(word, offset)}}));
    return all;
  }

  Operations checked(std::pair<Opcode, Opcode> opcodes) const {
    const SmallVector<Input, 3> inputs{{operand(0)}, {operand(1)}};
    Operations all = lanewise(opcodes.first, in_.getType()->getStructElementType(0), inputs);
    if (all.empty() || all[0].instruction.bits > 64)
      return {};
    append_range(all, lanewise(opcodes.second, in_.getType()->getStructElementType(1), inputs));
    all[1].instruction.result = memberWord(in_.getType(), 1, layout_);
    return all;
  }

  Operations intrinsic(Intrinsic::ID id) const {
    if (const auto opcode = lookUp(kIntrinsics, id))
      return arithmetic(*opcode);
    if (const auto rounding = lookUp(kRoundings, id))
      return arithmetic(Opcode::FloatRound, static_cast<int32_t>(*rounding));
    if (const auto opcode = lookUp(kReductions, id))
      return onVector(Opcode::Reduce, {{operand(0)}}, nullptr, static_cast<int32_t>(*opcode));
    if (const auto opcodes = lookUp(kCheckedArithmetic, id))
      return checked(*opcodes);
    switch (id) {
    case Intrinsic::fabs:
      return onSign(Opcode::And, false);
    case Intrinsic::copysign:
      return copySign();
    case Intrinsic::expect:
    case Intrinsic::launder_invariant_group:
    case Intrinsic::strip_invariant_group:
      return {move({operand(0)})};
    default:
      return {};
    }
  }

  Instruction &in_;
  const DataLayout &layout_;
};

bool isWord(Type *type, const DataLayout &layout) {
  return type->isIntOrPtrTy() && layout.getTypeSizeInBits(type) == 64;
}

} // namespace

Operations operationsFor(Instruction &instruction) {
  const DataLayout &layout = instruction.getModule()->getDataLayout();
  const auto fits = [&](const Value *value) { return wordsOf(value->getType(), layout) > 0; };
  const auto *call = dyn_cast<CallBase>(&instruction);
  if (!fits(&instruction) || !all_of(call ? call->args() : instruction.operands(), fits))
    return {};
  return Rules(instruction).find();
}

NaNBits nanBitsIn(const Instruction &instruction) {
  const Intrinsic::ID id = intrinsicOf(instruction);
  if (isa<PHINode, SelectInst, FreezeInst, UnaryOperator, ShuffleVectorInst, ExtractElementInst, InsertElementInst>(
          instruction) ||
      id == Intrinsic::fabs)
    return NaNBits::Passed;
  if (isa<BitCastInst, InsertValueInst, ExtractValueInst, SIToFPInst, UIToFPInst>(instruction) ||
      id == Intrinsic::copysign)
    return NaNBits::Matter;
  return instruction.getType()->isFPOrFPVectorTy() ? NaNBits::Generated : NaNBits::Ignored;
}

Displaced displacementOf(Value *value, const DataLayout &layout) {
  uint64_t offset = 0;
  while (isWord(value->getType(), layout)) {
    APInt step(64, 0);
    const auto *operation = dyn_cast<Operator>(value);
    const auto *address = dyn_cast<GEPOperator>(value);
    const unsigned opcode = operation ? operation->getOpcode() : 0;
    const bool onlyRetypes = (opcode == Instruction::PtrToInt || opcode == Instruction::IntToPtr) &&
                             isWord(operation->getOperand(0)->getType(), layout);
    if (!onlyRetypes && !(address && layout.getIndexTypeSizeInBits(value->getType()) == 64 &&
                          address->accumulateConstantOffset(layout, step)))
      break;
    offset += step.getZExtValue();
    value = operation->getOperand(0);
  }
  return {value, static_cast<int64_t>(offset)};
}

MirrorPlace mirrorPlaceOf(Value *address, const Plan &plan) {
  const Displaced place = displacementOf(address, plan.layout);
  if (place.offset < -kMaxSharedOffset || place.offset > kMaxSharedOffset)
    return {{address, 0}, false};
  return {place, plan.frameIsSmall && isStackVariable(place.base)};
}

} // namespace memreel::instrument
