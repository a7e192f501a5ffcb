#include "instrument/structured_accesses.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace memreel::instrument {
namespace {

/// How the vectors lie in memory.
enum class Layout : uint8_t {
  Interleaved, // element 0 of each, then element 1 of each, and so on
  InTurn,      // one whole vector after another
  OneLane,     // one element of each
  Repeated,    // one element of each, which a load puts in all of its lanes
};

struct Form {
  bool isLoad;
  unsigned vectors;
  Layout layout;
};

std::optional<Form> formOf(const IntrinsicInst &call) {
  StringRef name = call.getCalledFunction()->getName();
  if (!name.consume_front("llvm.aarch64.neon."))
    return std::nullopt;
  name = name.split('.').first;
  const bool isLoad = name.consume_front("ld");
  if (!isLoad && !name.consume_front("st"))
    return std::nullopt;
  const bool inTurn = name.consume_front("1x");
  unsigned vectors = 0;
  if (name.consumeInteger(10, vectors))
    return std::nullopt;
  return Form{isLoad, vectors,
              inTurn           ? Layout::InTurn
              : name == "lane" ? Layout::OneLane
              : name == "r"    ? Layout::Repeated
                               : Layout::Interleaved};
}

Value *addressOf(IntrinsicInst &call) { return call.getArgOperand(call.arg_size() - 1); }

/// The operands of a lane's load are the vectors, the lane and the address.
Value *expandLoad(IRBuilderBase &builder, IntrinsicInst &call, const Form &form) {
  auto *type = cast<FixedVectorType>(call.getType()->getStructElementType(0));
  const unsigned lanes = type->getNumElements();
  const bool isWhole = form.layout == Layout::Interleaved || form.layout == Layout::InTurn;
  Value *loaded = builder.CreateAlignedLoad(
      FixedVectorType::get(type->getElementType(), form.vectors * (isWhole ? lanes : 1)), addressOf(call), Align(1));
  Value *result = Constant::getNullValue(call.getType());
  for (unsigned i = 0; i < form.vectors; ++i) {
    Value *vector = nullptr;
    if (form.layout == Layout::Interleaved)
      vector = builder.CreateShuffleVector(loaded, createStrideMask(i, form.vectors, lanes));
    else if (form.layout == Layout::InTurn)
      vector = builder.CreateShuffleVector(loaded, createSequentialMask(i * lanes, lanes, 0));
    else if (form.layout == Layout::Repeated)
      vector = builder.CreateVectorSplat(lanes, builder.CreateExtractElement(loaded, i));
    else
      vector = builder.CreateInsertElement(call.getArgOperand(i), builder.CreateExtractElement(loaded, i),
                                           call.getArgOperand(form.vectors));
    result = builder.CreateInsertValue(result, vector, i);
  }
  return result;
}

void expandStore(IRBuilderBase &builder, IntrinsicInst &call, const Form &form) {
  const SmallVector<Value *, 4> vectors(call.arg_begin(), call.arg_begin() + form.vectors);
  auto *type = cast<FixedVectorType>(vectors.front()->getType());
  Value *stored = nullptr;
  if (form.layout == Layout::OneLane) {
    stored = Constant::getNullValue(FixedVectorType::get(type->getElementType(), form.vectors));
    for (const auto [i, vector] : enumerate(vectors))
      stored = builder.CreateInsertElement(stored,
                                           builder.CreateExtractElement(vector, call.getArgOperand(form.vectors)), i);
  } else {
    stored = concatenateVectors(builder, vectors);
    if (form.layout == Layout::Interleaved)
      stored = builder.CreateShuffleVector(stored, createInterleaveMask(type->getNumElements(), form.vectors));
  }
  builder.CreateAlignedStore(stored, addressOf(call), Align(1));
}

} // namespace

void expandStructuredAccesses(Function &function) {
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    auto *call = dyn_cast<IntrinsicInst>(&instruction);
    const std::optional<Form> form = call ? formOf(*call) : std::nullopt;
    if (!form)
      continue;
    IRBuilder<> builder(call);
    if (form->isLoad)
      call->replaceAllUsesWith(expandLoad(builder, *call, *form));
    else
      expandStore(builder, *call, *form);
    call->eraseFromParent();
  }
}

} // namespace memreel::instrument
