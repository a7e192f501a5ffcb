#include "replay/recipe_check.h"

#include "format/limits.h"
#include "format/log.h"

#include <algorithm>
#include <span>

namespace memreel::replay {
namespace {

using namespace format;

constexpr uint32_t kMaxValueWords = wordsFor(kMaxValueBytes);

bool isFloatWidth(uint32_t bits) { return bits == 32 || bits == 64; }

bool hasKnownLaneRule(Opcode opcode, const Instruction &in) {
  switch (opcode) {
  case Opcode::Resize:
  case Opcode::SignExtend:
    return true;
  case Opcode::FloatResize:
    return isFloatWidth(in.bits) && isFloatWidth(in.fromBits);
  case Opcode::SignedToFloat:
  case Opcode::UnsignedToFloat:
    return isFloatWidth(in.bits) && in.fromBits <= 64;
  case Opcode::FloatToSigned:
  case Opcode::FloatToSignedSaturated:
  case Opcode::FloatToUnsignedSaturated:
    return isFloatWidth(in.fromBits) && in.bits <= 64;
  case Opcode::FloatCompare:
    return isFloatWidth(in.fromBits) && in.bits == 1;
  case Opcode::FloatSqrt:
  case Opcode::FloatRound:
  case Opcode::FloatAdd:
  case Opcode::FloatSubtract:
  case Opcode::FloatMultiply:
  case Opcode::FloatDivide:
  case Opcode::FloatMultiplyAdd:
    return isFloatWidth(in.bits) && in.bits == in.fromBits;
  default:
    break;
  }
  if (opcode >= Opcode::AddOverflows && opcode <= Opcode::LessOrEqualSigned)
    return in.bits == 1 && (opcode >= Opcode::Equal || in.fromBits <= 64);
  return in.bits == in.fromBits &&
         (opcode <= Opcode::TrailingZeros || (opcode >= Opcode::Add && opcode <= Opcode::AddScaled) ||
          (opcode >= Opcode::FunnelLeft && opcode <= Opcode::Select));
}

bool isOptional(Opcode opcode, unsigned operand) {
  return opcode == Opcode::Call ||
         ((opcode == Opcode::Load || opcode == Opcode::Store) && (operand == 1 || operand == 2));
}

uint32_t laneWords(uint32_t lanes, uint32_t bits) { return wordsFor(lanes * laneBytes(bits)); }

class Checker {
public:
  Checker(const Recipe &recipe, const ModuleRecipes &module) : recipe_(recipe), module_(module) {}

  bool check() const {
    const auto &code = recipe_.instructions;
    if (recipe_.registers > kMaxRegisters || recipe_.parameterWords > kMaxLiveWords ||
        recipe_.parameterWords >= recipe_.registers || !isLocation(recipe_.location) || code.empty() ||
        (code.back().opcode != Opcode::Jump && code.back().opcode != Opcode::Unreachable))
      return false;
    for (const Instruction &instruction : code)
      if (!isLocation(instruction.location) || !isSound(instruction))
        return false;
    return std::ranges::all_of(recipe_.points, [this](const Point &point) { return isSound(point); }) &&
           std::ranges::all_of(recipe_.hints, [this](const Hint &hint) { return isSound(hint); }) && loopsTakeTicks();
  }

private:
  bool isLocation(uint32_t index) const { return index < module_.locations.size(); }
  bool isTarget(uint32_t index) const { return index < recipe_.instructions.size(); }
  bool isList(List list) const { return uint64_t{list.first} + list.count <= recipe_.lists.size(); }
  std::span<const uint32_t> entries(List list) const {
    return std::span(recipe_.lists).subspan(list.first, list.count);
  }
  bool writes(uint32_t first, uint32_t words) const {
    return words <= kMaxValueWords && uint64_t{first} + words <= recipe_.registers;
  }

  bool reads(Operand operand, uint32_t words) const {
    const uint64_t available = operand.kind() == Operand::Register  ? recipe_.registers
                               : operand.kind() == Operand::Literal ? recipe_.literals.size()
                                                                    : recipe_.linkedWords;
    return operand && words <= kMaxValueWords && uint64_t{operand.index()} + words <= available;
  }

  bool isSound(const Point &point) const {
    return isTarget(point.instruction) && isLocation(point.location) && isList(point.live) &&
           std::ranges::all_of(entries(point.live),
                               [this](uint32_t live) { return writes(live & ~kLooseRegister, 1); });
  }

  bool isSound(const Hint &hint) const {
    return isTarget(hint.instruction) && (hint.kind > HintKind::ScopeEnds || hint.a < recipe_.linkedWords) &&
           (!hint.hasOperand() || reads(Operand::decode(hint.a), 1));
  }

  bool isSound(const Instruction &in) const {
    if (in.size > kMaxValueBytes || !writes(in.result, wordsWritten(in)))
      return false;
    for (unsigned i = 0; i < in.operands.size(); ++i) {
      const uint32_t words = wordsRead(in, i);
      if (in.operands[i] ? !reads(in.operands[i], std::max(words, 1U)) : words > 0 && !isOptional(in.opcode, i))
        return false;
    }
    if (in.opcode == Opcode::Move || in.opcode == Opcode::Choose)
      return in.size > 0;
    if (in.opcode < Opcode::Load)
      return in.lanes > 0 && in.bits > 0 && in.fromBits > 0 && std::max(in.bits, in.fromBits) <= kMaxLaneBits &&
             (isLanewise(in.opcode) ? hasKnownLaneRule(in.opcode, in) : in.bits == in.fromBits && isSoundOnVector(in));
    return isControl(in.opcode) ? isSoundControl(in) : isSoundStep(in);
  }

  bool isSoundOnVector(const Instruction &in) const {
    switch (in.opcode) {
    case Opcode::Extract:
    case Opcode::Insert:
      return true;
    case Opcode::Shuffle:
      return isList(in.list) && in.list.count == in.lanes &&
             std::ranges::all_of(entries(in.list), [&](uint32_t pick) { return pick < 2 * in.size; });
    case Opcode::Reduce:
      return in.immediate >= static_cast<int32_t>(Opcode::Add) &&
             in.immediate <= static_cast<int32_t>(Opcode::MaxSigned);
    default:
      return (in.opcode == Opcode::PackBits || in.opcode == Opcode::UnpackBits) && in.bits == 1;
    }
  }

  bool listsItsPointers(const Instruction &call) const {
    if (call.target == 0)
      return true;
    const auto &pointers = module_.callees[call.target - 1].pointers;
    return pointers.size() <= kMaxPointerArguments &&
           std::ranges::all_of(pointers, [&](const PointerArgument &each) { return each.entry < call.list.count; });
  }

  bool isSoundStep(const Instruction &in) const {
    if (namesCallee(in.opcode) && in.target > module_.callees.size())
      return false;
    switch (in.opcode) {
    case Opcode::Load:
    case Opcode::Store:
      return in.size > 0 && in.operands[1].kind() != Operand::Register;
    case Opcode::Predict:
    case Opcode::Pin:
      return in.size > 0 && in.immediate >= 0 && in.immediate + in.size <= kSlotBytes &&
             in.target < module_.strings.size() && writes(in.result, wordsFor(in.size));
    case Opcode::Call:
      return isList(in.list) && in.list.count <= kMaxLiveWords && listsItsPointers(in) &&
             std::ranges::all_of(entries(in.list), [this](uint32_t word) { return reads(Operand::decode(word), 1); });
    default:
      return in.opcode <= Opcode::Return || (in.opcode >= Opcode::Copy && in.opcode <= Opcode::Read);
    }
  }

  bool isSoundControl(const Instruction &in) const {
    switch (in.opcode) {
    case Opcode::Jump:
    case Opcode::Branch:
      return isTarget(in.target);
    case Opcode::Switch:
      if (!isList(in.list) || in.list.count % 2 != 0)
        return false;
      for (auto cases = entries(in.list); !cases.empty(); cases = cases.subspan(2))
        if (const Operand value = Operand::decode(cases[0]);
            !value.isConstant() || !reads(value, 1) || !isTarget(cases[1]))
          return false;
      return true;
    default:
      return in.opcode == Opcode::Unreachable;
    }
  }

  /// Every backward jump leads to a tick before it leads to another jump.
  bool loopsTakeTicks() const {
    const auto &code = recipe_.instructions;
    std::vector<bool> ticksFirst(code.size() + 1);
    for (size_t i = code.size(); i-- > 0;)
      ticksFirst[i] = takesOneTick(code[i].opcode) || (!isControl(code[i].opcode) && ticksFirst[i + 1]);
    for (size_t i = 0; i < code.size(); ++i) {
      const auto spins = [&](uint32_t target) { return target <= i && !ticksFirst[target]; };
      if ((code[i].opcode == Opcode::Jump || code[i].opcode == Opcode::Branch) && spins(code[i].target))
        return false;
      if (code[i].opcode == Opcode::Switch)
        for (auto cases = entries(code[i].list); !cases.empty(); cases = cases.subspan(2))
          if (spins(cases[1]))
            return false;
    }
    return true;
  }

  const Recipe &recipe_;
  const ModuleRecipes &module_;
};

} // namespace

uint32_t wordsWritten(const Instruction &in) {
  switch (in.opcode) {
  case Opcode::Move:
  case Opcode::Choose:
  case Opcode::Call:
    return in.size;
  case Opcode::Load:
  case Opcode::Predict:
    return wordsFor(in.size);
  case Opcode::Extract:
  case Opcode::Reduce:
    return laneWords(1, in.bits);
  case Opcode::PackBits:
    return (in.lanes + 63) / 64;
  default:
    return in.opcode < Opcode::Load ? laneWords(in.lanes, in.bits) : 0;
  }
}

uint32_t wordsRead(const Instruction &in, unsigned operand) {
  using Words = std::array<uint32_t, 4>;
  const uint32_t vector = laneWords(in.lanes, in.fromBits);
  switch (in.opcode) {
  case Opcode::Select:
    return Words{vector, vector, laneWords(in.lanes, 1)}[operand];
  case Opcode::Move:
  case Opcode::Return:
    return Words{in.size}[operand];
  case Opcode::Choose:
    return Words{in.size, in.size, 1}[operand];
  case Opcode::Extract:
    return Words{vector, 1}[operand];
  case Opcode::Insert:
    return Words{vector, laneWords(1, in.bits), 1}[operand];
  case Opcode::Shuffle:
    return operand < 2 ? laneWords(in.size, in.bits) : 0;
  case Opcode::Reduce:
  case Opcode::PackBits:
    return Words{vector}[operand];
  case Opcode::UnpackBits:
    return Words{(in.lanes + 63U) / 64}[operand];
  case Opcode::Load:
  case Opcode::Copy:
  case Opcode::Fill:
    return operand < 3;
  case Opcode::Store:
    return Words{1, 1, 1, wordsFor(in.size)}[operand];
  case Opcode::Written:
  case Opcode::Read:
    return Words{1, 0, 1}[operand];
  case Opcode::Tick:
    return operand < 2 && in.operands[operand];
  case Opcode::Call:
  case Opcode::Branch:
  case Opcode::Switch:
    return operand == 0;
  default:
    return isLanewise(in.opcode) && operand < laneOperandCount(in.opcode) ? vector : 0;
  }
}

bool isSafeToRun(const Recipe &recipe, const ModuleRecipes &module) { return Checker(recipe, module).check(); }

} // namespace memreel::replay
