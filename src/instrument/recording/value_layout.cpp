#include "instrument/recording/value_layout.h"

#include "format/limits.h"
#include "format/recipe.h"

#include <llvm/IR/Module.h>

using namespace llvm;

namespace memreel::instrument {
namespace {

bool isScalar(Type *type) { return type->isIntOrPtrTy() || type->isFloatingPointTy(); }

uint32_t scalarBits(Type *type, const DataLayout &layout) { return layout.getTypeSizeInBits(type->getScalarType()); }

uint64_t memberCount(Type *aggregate) {
  return aggregate->isStructTy() ? aggregate->getStructNumElements() : aggregate->getArrayNumElements();
}

Type *memberType(Type *aggregate, unsigned index) { return ExtractValueInst::getIndexedType(aggregate, index); }

std::optional<APInt> scalarLiteral(Constant *constant, uint32_t bits) {
  if (constant->isNullValue() || isa<UndefValue>(constant))
    return APInt(bits, 0);
  if (auto *integer = dyn_cast<ConstantInt>(constant))
    return integer->getValue().zext(bits);
  if (auto *real = dyn_cast<ConstantFP>(constant))
    return real->getValueAPF().bitcastToAPInt().zext(bits);
  return std::nullopt;
}

} // namespace

std::optional<LaneShape> laneShapeOf(Type *type, const DataLayout &layout) {
  if (isa<ScalableVectorType>(type) || !isScalar(type->getScalarType()))
    return std::nullopt;
  auto *vector = dyn_cast<FixedVectorType>(type);
  const LaneShape shape{scalarBits(type, layout), vector ? vector->getNumElements() : 1};
  if (shape.bits > format::kMaxLaneBits ||
      uint64_t{shape.lanes} * format::laneBytes(shape.bits) > format::kMaxValueBytes)
    return std::nullopt;
  return shape;
}

uint32_t wordsOf(Type *type, const DataLayout &layout) {
  constexpr uint32_t kMaxWords = format::wordsFor(format::kMaxValueBytes);
  uint64_t words = 0;
  if (const auto shape = laneShapeOf(type, layout)) {
    words = format::wordsFor(shape->lanes * format::laneBytes(shape->bits));
  } else if (type->isIntegerTy()) {
    words = divideCeil(type->getIntegerBitWidth(), 64);
  } else if (type->isAggregateType() && memberCount(type) <= kMaxWords) {
    for (unsigned i = 0; i < memberCount(type); ++i) {
      const uint32_t member = wordsOf(memberType(type, i), layout);
      if (member == 0)
        return 0;
      words += member;
    }
  }
  return words <= kMaxWords ? words : 0;
}

uint32_t memberWord(Type *aggregate, ArrayRef<unsigned> indices, const DataLayout &layout) {
  uint32_t word = 0;
  for (const unsigned index : indices) {
    for (unsigned i = 0; i < index; ++i)
      word += wordsOf(memberType(aggregate, i), layout);
    aggregate = memberType(aggregate, index);
  }
  return word;
}

bool isDense(Type *type, const DataLayout &layout) {
  if (isScalar(type))
    return scalarBits(type, layout) % 8 == 0;
  const auto shape = laneShapeOf(type, layout);
  return shape && shape->bits == 8 * format::laneBytes(shape->bits);
}

Value *asInteger(IRBuilderBase &builder, Value *value) {
  const DataLayout &layout = layoutOf(builder);
  if (value->getType()->isPtrOrPtrVectorTy())
    value = builder.CreatePtrToInt(value, layout.getIntPtrType(value->getType()));
  return builder.CreateBitCast(value, builder.getIntNTy(layout.getTypeSizeInBits(value->getType())));
}

SmallVector<Value *, 2> registerForm(IRBuilderBase &builder, Value *value) {
  const DataLayout &layout = layoutOf(builder);
  Type *type = value->getType();
  const uint32_t bits = 64 * wordsOf(type, layout);
  if (bits == 0)
    return {};
  if (type->isAggregateType()) {
    SmallVector<Value *, 2> parts;
    for (unsigned i = 0; i < memberCount(type); ++i)
      append_range(parts, registerForm(builder, builder.CreateExtractValue(value, i)));
    return parts;
  }
  if (type->isVectorTy() && !isDense(type, layout)) {
    const uint32_t laneBits = scalarBits(type, layout);
    value = builder.CreateZExt(builder.CreateBitCast(value, type->getWithNewType(builder.getIntNTy(laneBits))),
                               type->getWithNewType(builder.getIntNTy(8 * format::laneBytes(laneBits))));
  }
  if (layout.getTypeSizeInBits(value->getType()) == bits)
    return {value};
  return {builder.CreateZExt(asInteger(builder, value), builder.getIntNTy(bits))};
}

std::optional<SmallVector<uint64_t, 4>> literalWords(Constant *constant, const DataLayout &layout) {
  Type *type = constant->getType();
  SmallVector<uint64_t, 4> words;
  if (type->isAggregateType()) {
    for (unsigned i = 0; i < memberCount(type); ++i) {
      Constant *member = constant->getAggregateElement(i);
      const auto part = member ? literalWords(member, layout) : std::nullopt;
      if (!part)
        return std::nullopt;
      append_range(words, *part);
    }
    return words;
  }
  APInt all(64 * wordsOf(type, layout), 0);
  const auto *vector = dyn_cast<FixedVectorType>(type);
  const uint32_t laneBits = vector ? 8 * format::laneBytes(scalarBits(type, layout)) : all.getBitWidth();
  for (unsigned i = 0; i < (vector ? vector->getNumElements() : 1); ++i) {
    Constant *lane = vector ? constant->getAggregateElement(i) : constant;
    const auto literal = lane ? scalarLiteral(lane, laneBits) : std::nullopt;
    if (!literal)
      return std::nullopt;
    all.insertBits(*literal, i * laneBits);
  }
  words.append(all.getRawData(), all.getRawData() + all.getNumWords());
  return words;
}

} // namespace memreel::instrument
