#include "instrument/lanes.h"

#include "instrument/accesses.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace memreel::instrument {
namespace {

std::optional<LaneOperands> x86LaneOperands(IntrinsicInst &call) {
  StringRef name = call.getCalledFunction()->getName();
  if (!name.consume_front("llvm.x86.") || name.contains("gatherpf") || name.contains("scatterpf"))
    return std::nullopt;
  const auto argument = [&](unsigned index) { return call.getArgOperand(index); };
  if (name.contains(".maskload."))
    return LaneOperands{true, &call, argument(0), argument(1)};
  if (name.contains(".maskstore."))
    return LaneOperands{false, argument(2), argument(0), argument(1)};
  if (name.contains(".gather"))
    return LaneOperands{true, &call, argument(1), argument(3), argument(2), argument(4)};
  if (name.contains(".scatter"))
    return LaneOperands{false, argument(3), argument(0), argument(1), argument(2), argument(4)};
  if (name == "sse2.maskmov.dqu")
    return LaneOperands{false, argument(0), argument(2), argument(1)};
  if (name.contains(".ldu.dq"))
    return LaneOperands{true, &call, argument(0), nullptr};
  return std::nullopt;
}

Value *isLaneActive(IRBuilderBase &builder, Value *mask, unsigned lane) {
  if (!mask)
    return builder.getTrue();
  if (!mask->getType()->isVectorTy())
    return builder.CreateTrunc(builder.CreateLShr(mask, lane), builder.getInt1Ty());
  Value *element = builder.CreateExtractElement(mask, lane);
  const unsigned bits = element->getType()->getScalarSizeInBits();
  return bits == 1 ? element : builder.CreateIsNeg(builder.CreateBitCast(element, builder.getIntNTy(bits)));
}

unsigned laneCount(const Value *vector) { return cast<FixedVectorType>(vector->getType())->getNumElements(); }

} // namespace

std::optional<LaneOperands> laneOperandsOf(const Instruction &instruction) {
  auto *call = dyn_cast<IntrinsicInst>(const_cast<Instruction *>(&instruction));
  if (!call)
    return std::nullopt;
  const auto argument = [&](unsigned index) { return call->getArgOperand(index); };
  // Masks are counted from the end, because older LLVMs have an alignment operand before them.
  const unsigned count = call->arg_size();
  switch (call->getIntrinsicID()) {
  case Intrinsic::masked_load:
  case Intrinsic::masked_gather:
    return LaneOperands{true, call, argument(0), argument(count - 2)};
  case Intrinsic::masked_store:
  case Intrinsic::masked_scatter:
    return LaneOperands{false, argument(0), argument(1), argument(count - 1)};
  case Intrinsic::masked_expandload:
    return LaneOperands{.isLoad = true, .data = call, .pointer = argument(0), .mask = argument(1), .packed = true};
  case Intrinsic::masked_compressstore:
    return LaneOperands{
        .isLoad = false, .data = argument(0), .pointer = argument(1), .mask = argument(2), .packed = true};
  default:
    return x86LaneOperands(*call);
  }
}

SmallVector<Lane> lanesOf(IRBuilderBase &builder, Instruction &access) {
  const LaneOperands operands = *laneOperandsOf(access);
  const uint64_t laneSize =
      access.getModule()->getDataLayout().getTypeStoreSize(operands.data->getType()->getScalarType());
  unsigned count = laneCount(operands.data);
  if (operands.indices)
    count = std::min(count, laneCount(operands.indices));

  SmallVector<Lane> lanes;
  Type *offsetType = builder.getInt64Ty();
  Value *nextOffset = builder.getInt64(0);
  for (unsigned lane = 0; lane < count; ++lane) {
    Value *active = isLaneActive(builder, operands.mask, lane);
    Value *address = nullptr;
    if (operands.pointer->getType()->isVectorTy()) {
      address = builder.CreateExtractElement(operands.pointer, lane);
    } else if (operands.indices) {
      Value *index = builder.CreateSExt(builder.CreateExtractElement(operands.indices, lane), offsetType);
      address = builder.CreatePtrAdd(operands.pointer,
                                     builder.CreateMul(index, builder.CreateZExt(operands.scale, offsetType)));
    } else {
      address = lane == 0 ? operands.pointer : builder.CreatePtrAdd(operands.pointer, nextOffset);
      Value *step = builder.getInt64(laneSize);
      if (operands.packed)
        step = builder.CreateMul(builder.CreateZExt(active, offsetType), step);
      nextOffset = builder.CreateAdd(nextOffset, step);
    }
    lanes.push_back({active, address, builder.CreateExtractElement(operands.data, lane)});
  }
  return lanes;
}

} // namespace memreel::instrument
