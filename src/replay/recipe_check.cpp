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
           loopsTakeTicks();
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
  bool mayRead(Operand operand) const { return !operand || reads(operand, 1); }

  bool isSound(const Point &point) const {
    return isTarget(point.instruction) && isLocation(point.location) && isList(point.live) &&
           std::ranges::all_of(entries(point.live),
                               [this](uint32_t live) { return writes(live & ~kLooseRegister, 1); });
  }

  bool isSound(const Instruction &in) const {
    if (in.opcode == Opcode::Move || in.opcode == Opcode::Choose)
      return writes(in.result, in.size) && reads(in.operands[0], in.size) &&
             (in.opcode == Opcode::Move || (reads(in.operands[1], in.size) && reads(in.operands[2], 1)));
    if (in.opcode < Opcode::Load)
      return in.lanes > 0 && in.bits > 0 && in.fromBits > 0 && std::max(in.bits, in.fromBits) <= kMaxLaneBits &&
             (isLanewise(in.opcode) ? isSoundLanewise(in) : isSoundOnVector(in));
    return isControl(in.opcode) ? isSoundControl(in) : isSoundStep(in);
  }

  bool isSoundLanewise(const Instruction &in) const {
    for (unsigned i = 0; i < laneOperandCount(in.opcode); ++i)
      if (!reads(in.operands[i],
                 wordsFor(in.lanes * (in.opcode == Opcode::Select && i == 2 ? 1 : laneBytes(in.fromBits)))))
        return false;
    return hasKnownLaneRule(in.opcode, in) && writes(in.result, wordsFor(in.lanes * laneBytes(in.bits)));
  }

  bool isSoundOnVector(const Instruction &in) const {
    const uint32_t lane = wordsFor(laneBytes(in.bits));
    const uint32_t vector = wordsFor(in.lanes * laneBytes(in.bits));
    const uint32_t packed = (in.lanes + 63) / 64;
    const auto &[first, second, third, unused] = in.operands;
    switch (in.opcode) {
    case Opcode::Extract:
      return writes(in.result, lane) && reads(first, vector) && reads(second, 1);
    case Opcode::Insert:
      return writes(in.result, vector) && reads(first, vector) && reads(second, lane) && reads(third, 1);
    case Opcode::Shuffle: {
      const uint32_t source = wordsFor(std::min(in.size, kMaxValueBytes + 1) * laneBytes(in.bits));
      return writes(in.result, vector) && reads(first, source) && reads(second, source) && isList(in.list) &&
             in.list.count == in.lanes &&
             std::ranges::all_of(entries(in.list), [&](uint32_t pick) { return pick < 2 * in.size; });
    }
    case Opcode::Reduce:
      return writes(in.result, lane) && reads(first, vector) && in.bits == in.fromBits &&
             in.immediate >= static_cast<int32_t>(Opcode::Add) &&
             in.immediate <= static_cast<int32_t>(Opcode::MaxSigned);
    case Opcode::PackBits:
      return in.bits == 1 && writes(in.result, packed) && reads(first, vector);
    case Opcode::UnpackBits:
      return in.bits == 1 && writes(in.result, vector) && reads(first, packed);
    default:
      return false;
    }
  }

  bool isSoundStep(const Instruction &in) const {
    const auto &[first, second, third, fourth] = in.operands;
    const bool isValueSize = in.size > 0 && in.size <= kMaxValueBytes;
    switch (in.opcode) {
    case Opcode::Load:
    case Opcode::Store:
      return isValueSize && reads(first, 1) && mayRead(second) && second.kind() != Operand::Register &&
             mayRead(third) &&
             (in.opcode == Opcode::Load ? writes(in.result, wordsFor(in.size)) : reads(fourth, wordsFor(in.size)));
    case Opcode::Predict:
    case Opcode::Pin:
      return isValueSize && writes(in.result, wordsFor(in.size)) && in.immediate >= 0 &&
             in.immediate + in.size <= kSlotBytes;
    case Opcode::Tick:
      return true;
    case Opcode::Call:
      return writes(in.result, in.size) && mayRead(first) && isList(in.list) && in.list.count <= kMaxLiveWords &&
             std::ranges::all_of(entries(in.list), [this](uint32_t word) { return reads(Operand::decode(word), 1); });
    case Opcode::Return:
      return in.size == 0 || reads(first, in.size);
    case Opcode::Copy:
    case Opcode::Fill:
    case Opcode::Written:
      return reads(first, 1) && reads(third, 1) && (in.opcode == Opcode::Written || reads(second, 1));
    default:
      return false;
    }
  }

  bool isSoundControl(const Instruction &in) const {
    switch (in.opcode) {
    case Opcode::Jump:
      return isTarget(in.target);
    case Opcode::Branch:
      return isTarget(in.target) && reads(in.operands[0], 1);
    case Opcode::Switch:
      if (!reads(in.operands[0], 1) || !isList(in.list) || in.list.count % 2 != 0)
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

bool isSafeToRun(const Recipe &recipe, const ModuleRecipes &module) { return Checker(recipe, module).check(); }

} // namespace memreel::replay
