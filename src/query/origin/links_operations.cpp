// Which bits of its operands an operation puts into some bits of its result. Optimised code packs fields into wide
// integers and vectors, so moving bits about has to be told from computing with them.
#include "query/origin/links.h"

#include <algorithm>

namespace memreel::query {
namespace {

using format::Opcode;
using replay::Op;

constexpr unsigned kMostNestedMerges = 8;

Bits overlap(Bits one, Bits other) {
  const uint32_t first = std::max(one.first, other.first);
  const uint32_t end = std::min(one.end(), other.end());
  return {first, end > first ? end - first : 0};
}

Bits hull(Bits one, Bits other) {
  if (one.count == 0 || other.count == 0)
    return one.count == 0 ? other : one;
  const uint32_t first = std::min(one.first, other.first);
  return {first, std::max(one.end(), other.end()) - first};
}

bool isSet(std::span<const uint64_t> words, uint32_t bit) { return words[bit / 64] >> bit % 64 & 1; }

/// From the lowest set bit to the highest.
Bits setSpan(std::span<const uint64_t> words, Bits bits) {
  while (bits.count > 0 && !isSet(words, bits.first))
    bits = {bits.first + 1, bits.count - 1};
  while (bits.count > 0 && !isSet(words, bits.end() - 1))
    --bits.count;
  return bits;
}

class BitFlow {
public:
  BitFlow(ReverseStepper &stepper, const StepRef &step, unsigned nesting)
      : stepper_(stepper), step_(step), op_(*step->op), nesting_(nesting), laneBits_(8 * format::laneBytes(op_.bits)),
        fromLaneBits_(8 * format::laneBytes(op_.fromBits)) {}

  Link explain(Bits bits) {
    if (op_.opcode == Opcode::Move || op_.opcode == Opcode::Choose)
      move(op_.opcode == Opcode::Move || step_.word(2) != 0 ? 0 : 1, bits.first, bits);
    else if (op_.opcode == Opcode::PackBits || op_.opcode == Opcode::UnpackBits)
      explainPacking(bits);
    else
      explainLanes(bits);
    if (computes_)
      std::erase_if(inputs_, [this](const OperandBits &input) { return isFixed(input.input); });
    const LinkKind kind = inputs_.empty() ? LinkKind::Constant : computes_ ? LinkKind::Computed : LinkKind::Moved;
    return {kind, step_, &op_, bits, std::move(inputs_)};
  }

  /// Of the bits last explained, those that are not zero whatever the operands are.
  Bits significant() const { return significant_; }

private:
  bool isFixed(uint32_t input) const {
    return op_.operands[input].isConstant() || op_.operands[input].index() == 0; // the frame
  }

  void add(uint32_t input, Bits from) {
    for (OperandBits &known : inputs_) {
      if (known.input == input && from.first <= known.bits.end() && from.first >= known.bits.first) {
        known.bits = hull(known.bits, from);
        return;
      }
    }
    inputs_.push_back({step_, input, from});
  }

  void move(uint32_t input, uint32_t from, Bits to) {
    if (to.count == 0)
      return;
    add(input, {from, to.count});
    significant_ = hull(significant_, to);
  }

  void compute(uint32_t input, Bits from, Bits to) {
    add(input, from);
    computes_ = true;
    significant_ = hull(significant_, to);
  }

  void explainPacking(Bits bits) {
    const Bits lanes = op_.opcode == Opcode::PackBits ? bits : Bits{bits.firstByte(), bits.byteCount()};
    if (const Bits used = overlap(lanes, {0, op_.lanes}); used.count > 0)
      compute(0, op_.opcode == Opcode::PackBits ? Bits{8 * used.first, 8 * used.count} : used, bits);
  }

  void explainLanes(Bits bits) {
    const uint32_t lanes = op_.opcode == Opcode::Extract || op_.opcode == Opcode::Reduce ? 1 : op_.lanes;
    for (uint32_t lane = bits.first / laneBits_; lane < lanes && lane * laneBits_ < bits.end(); ++lane)
      if (const Bits part = overlap(bits, {lane * laneBits_, op_.bits}); part.count > 0)
        explainLane(lane, part);
  }

  uint32_t laneIndex(uint32_t input) const { return std::min<uint64_t>(step_.word(input), op_.lanes - 1); }

  void explainLane(uint32_t lane, Bits bits) {
    const uint32_t inLane = bits.first - lane * laneBits_;
    const auto takeLane = [&](uint32_t input, uint32_t from) { move(input, from * laneBits_ + inLane, bits); };
    switch (op_.opcode) {
    case Opcode::Extract:
      return takeLane(0, laneIndex(1));
    case Opcode::Insert:
      return lane == laneIndex(2) ? takeLane(1, 0) : takeLane(0, lane);
    case Opcode::Shuffle: {
      const uint32_t pick = op_.function->entries(op_.list)[lane];
      return pick < op_.size ? takeLane(0, pick) : takeLane(1, pick - op_.size);
    }
    case Opcode::Select:
      return takeLane(isSet(step_.input(2), 8 * lane) ? 0 : 1, lane);
    case Opcode::Reduce:
      return compute(0, {0, op_.lanes * laneBits_}, bits);
    case Opcode::Resize:
    case Opcode::SignExtend:
      return explainResizing(lane, bits);
    case Opcode::ShiftLeft:
    case Opcode::ShiftRight:
    case Opcode::ShiftRightSigned:
      return op_.operands[1].isConstant() ? explainShift(lane, bits) : explainArithmetic(lane, bits);
    case Opcode::And:
      return explainMask(bits);
    case Opcode::Or:
      return explainMerge(bits);
    case Opcode::Xor:
      return explainBitwise(bits);
    default:
      return explainArithmetic(lane, bits);
    }
  }

  void explainArithmetic(uint32_t lane, Bits bits) {
    for (uint32_t input = 0; input < format::laneOperandCount(op_.opcode); ++input)
      compute(input, {lane * fromLaneBits_, op_.fromBits}, bits);
  }

  void explainBitwise(Bits bits) {
    compute(0, bits, bits);
    compute(1, bits, bits);
  }

  void explainResizing(uint32_t lane, Bits bits) {
    const Bits kept = overlap(bits, {lane * laneBits_, op_.fromBits});
    if (op_.opcode == Opcode::SignExtend && kept.count == 0)
      return explainArithmetic(lane, bits);
    move(0, lane * fromLaneBits_ + kept.first - lane * laneBits_, kept);
    if (op_.opcode == Opcode::SignExtend)
      significant_ = hull(significant_, bits);
  }

  /// A shift that leaves some of the bits in question empty is arithmetic to whoever reads about it.
  void explainShift(uint32_t lane, Bits bits) {
    const uint32_t start = lane * laneBits_;
    const uint32_t amount = extractBits(step_.input(1), {start, 8}).front() % op_.bits;
    const bool isLeft = op_.opcode == Opcode::ShiftLeft;
    const Bits kept = overlap(bits, {isLeft ? start + amount : start, op_.bits - amount});
    const Bits from{isLeft ? kept.first - amount : kept.first + amount, kept.count};
    if (kept.count == bits.count)
      move(0, from.first, kept);
    else if (op_.opcode == Opcode::ShiftRightSigned)
      compute(0, kept.count > 0 ? from : Bits{start, op_.bits}, bits);
    else if (kept.count > 0)
      compute(0, from, kept);
  }

  void explainMask(Bits bits) {
    const uint32_t mask = op_.operands[0].isConstant() ? 0 : 1;
    if (!op_.operands[mask].isConstant())
      return explainBitwise(bits);
    const Bits kept = setSpan(step_.input(mask), bits);
    bool keepsAll = kept.count == bits.count;
    for (uint32_t bit = kept.first; keepsAll && bit < kept.end(); ++bit)
      keepsAll = isSet(step_.input(mask), bit);
    if (keepsAll)
      move(1 - mask, kept.first, kept);
    else if (kept.count > 0)
      compute(1 - mask, kept, kept);
  }

  Bits significantIn(uint32_t input, Bits bits) const {
    const format::Operand operand = op_.operands[input];
    if (operand.isConstant())
      return setSpan(step_.input(input), bits);
    const auto setter = nesting_ < kMostNestedMerges ? stepper_.setterOf(step_, operand.index()) : std::nullopt;
    if (!setter || (*setter)->kind != replay::StepKind::Run || (*setter)->op->opcode >= Opcode::Load ||
        (*setter)->op->result != operand.index() || bits.end() > 64 * setter->result().size())
      return bits;
    BitFlow earlier(stepper_, *setter, nesting_ + 1);
    earlier.explain(bits);
    return earlier.significant();
  }

  void explainMerge(Bits bits) {
    const Bits left = significantIn(0, bits);
    const Bits right = significantIn(1, bits);
    const bool addsConstant = left.count > 0 && right.count > 0 && (isFixed(0) || isFixed(1));
    if (addsConstant || overlap(left, right).count > 0)
      return explainBitwise(bits);
    move(0, left.first, left);
    move(1, right.first, right);
  }

  ReverseStepper &stepper_;
  const StepRef &step_;
  const Op &op_;
  unsigned nesting_;
  uint32_t laneBits_;
  uint32_t fromLaneBits_;

  std::vector<OperandBits> inputs_;
  bool computes_ = false;
  Bits significant_;
};

} // namespace

Link explainOperation(ReverseStepper &stepper, const StepRef &step, Bits bits) {
  return BitFlow(stepper, step, 0).explain(bits);
}

} // namespace memreel::query
