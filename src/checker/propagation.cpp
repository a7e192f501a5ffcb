#include "checker/propagation.h"

#include "format/limits.h"
#include "replay/lane_rules.h"
#include "replay/recipe_check.h"

#include <algorithm>

namespace memreel::checker {
namespace {

using format::Opcode;
using format::Operand;
using replay::lowBits;
using replay::Op;

constexpr uint32_t kMaxWords = format::wordsFor(format::kMaxValueBytes);
constexpr uint64_t kAll = ~0ULL;

struct Lane {
  uint64_t value = 0;
  uint64_t undefined = 0;

  uint64_t least() const { return value & ~undefined; }
  uint64_t most() const { return value | undefined; }
  /// So that signed lanes compare as unsigned ones.
  Lane biased(uint32_t bits) const { return {value ^ 1ULL << (bits - 1), undefined}; }
};

uint64_t smearedLeft(uint64_t bits) { return bits | (0 - bits); }

uint64_t undefinedInComparison(Lane a, Lane b, bool orEqual) {
  const auto holds = [orEqual](uint64_t left, uint64_t right) { return orEqual ? left <= right : left < right; };
  return holds(a.least(), b.most()) != holds(a.most(), b.least());
}

/// For lanes of up to 64 bits, of which at least one has uninitialised bits.
uint64_t undefinedInLane(Opcode opcode, const Op &op, Lane a, Lane b, Lane c) {
  const auto onMasks = [&](uint64_t second, uint64_t third) {
    return replay::rules::apply<uint64_t>(opcode, op, a.undefined, second, third);
  };
  const uint64_t either = a.undefined | b.undefined;
  switch (opcode) {
  case Opcode::Resize:
  case Opcode::SignExtend:
  case Opcode::ByteSwap:
  case Opcode::BitReverse:
    return onMasks(0, 0);
  case Opcode::And:
    return either & a.most() & b.most();
  case Opcode::Or:
    return either & ~a.least() & ~b.least();
  case Opcode::Xor:
    return either;
  case Opcode::Add:
    return either | ((a.least() + b.least()) ^ (a.most() + b.most()));
  case Opcode::Subtract:
    return either | ((a.least() - b.most()) ^ (a.most() - b.least()));
  case Opcode::AddScaled:
    return smearedLeft(either);
  case Opcode::Multiply:
    if (a.undefined != 0 && b.undefined != 0)
      return smearedLeft(either);
    return smearedLeft(a.undefined != 0 ? a.undefined * (b.value & (0 - b.value))
                                        : b.undefined * (a.value & (0 - a.value)));
  case Opcode::ShiftLeft:
  case Opcode::ShiftRight:
  case Opcode::ShiftRightSigned:
    return b.undefined != 0 ? kAll : onMasks(b.value, 0);
  case Opcode::FunnelLeft:
  case Opcode::FunnelRight:
    return c.undefined != 0 ? kAll : onMasks(b.undefined, c.value);
  case Opcode::TrailingZeros:
    return std::countr_zero(a.least()) < std::countr_zero(a.undefined) ? 0 : kAll;
  case Opcode::LeadingZeros:
    return a.least() > a.undefined ? 0 : kAll;
  case Opcode::Equal:
  case Opcode::NotEqual:
    return ((a.value ^ b.value) & ~either) == 0;
  case Opcode::Less:
  case Opcode::LessOrEqual:
    return undefinedInComparison(a, b, opcode == Opcode::LessOrEqual);
  case Opcode::LessSigned:
  case Opcode::LessOrEqualSigned:
    return undefinedInComparison(a.biased(op.fromBits), b.biased(op.fromBits), opcode == Opcode::LessOrEqualSigned);
  case Opcode::Select:
    return c.undefined != 0 ? either | (a.value ^ b.value) : c.value != 0 ? a.undefined : b.undefined;
  default:
    return kAll;
  }
}

class Propagation {
public:
  Propagation(const Op &op, const Operands &operands) : op_(op), operands_(operands), words_(replay::wordsWritten(op)) {
    for (unsigned i = 0; i < kInputs; ++i) {
      counts_[i] = op.operands[i] ? replay::wordsRead(op, i) : 0;
      for (const Shadow &shadow : shadows(i)) {
        origin_ = origin_ == 0 && shadow.undefined != 0 ? shadow.tag : origin_;
        hasTags_ |= shadow.tag != 0 && shadow.undefined == 0;
      }
    }
  }

  void run(ObjectTable &objects) {
    Shadow *result = operands_.shadows + op_.result;
    if (origin_ == 0 && !hasTags_) {
      std::fill_n(result, words_, Shadow{});
    } else if (op_.opcode == Opcode::Move || op_.opcode == Opcode::Choose) {
      move(result);
    } else {
      std::array<uint64_t, kMaxWords> undefined;
      std::array<Tag, kMaxWords> tags;
      findUndefined(undefined.data());
      findTags(tags.data(), objects);
      for (uint32_t i = 0; i < words_; ++i)
        result[i] = {undefined[i], undefined[i] != 0 ? origin_ : tags[i]};
    }
  }

private:
  static constexpr unsigned kInputs = 3;

  std::span<const Shadow> shadows(unsigned input) const {
    return {operands_.shadowsOf(op_.operands[input]), counts_[input]};
  }
  const uint64_t *values(unsigned input) const { return operands_.values(op_.operands[input]); }
  Tag pointerTag(unsigned input) const {
    return counts_[input] != 0 && shadows(input)[0].undefined == 0 ? shadows(input)[0].tag : 0;
  }

  void move(Shadow *result) const {
    const bool isChoice = op_.opcode == Opcode::Choose;
    if (isChoice && shadows(2)[0].undefined != 0) {
      for (uint32_t i = 0; i < words_; ++i) {
        const uint64_t undefined = shadows(0)[i].undefined | shadows(1)[i].undefined | (values(0)[i] ^ values(1)[i]);
        result[i] = {undefined, undefined != 0 ? shadows(2)[0].tag : 0};
      }
      return;
    }
    std::memmove(static_cast<void *>(result), shadows(isChoice && *values(2) == 0).data(), words_ * sizeof(Shadow));
    if (!isChoice && op_.immediate == format::kFreezes)
      for (Shadow &shadow : std::span(result, words_))
        shadow = shadow.undefined != 0 ? Shadow{} : shadow;
  }

  Lane laneOf(unsigned input, uint32_t index, uint32_t bits) const {
    if (counts_[input] == 0)
      return {};
    const uint32_t bit = 8 * index * format::laneBytes(bits);
    const auto cut = [&](uint64_t word) { return word >> bit % 64 & lowBits<uint64_t>(bits); };
    return {cut(values(input)[bit / 64]), cut(shadows(input)[bit / 64].undefined)};
  }

  /// The input that says which bits go where, if the operation only moves bits.
  std::optional<unsigned> selector() const {
    switch (op_.opcode) {
    case Opcode::Extract:
    case Opcode::ShiftLeft:
    case Opcode::ShiftRight:
    case Opcode::ShiftRightSigned:
      return 1;
    case Opcode::Insert:
    case Opcode::Select:
      return 2;
    case Opcode::Shuffle:
    case Opcode::PackBits:
    case Opcode::UnpackBits:
    case Opcode::Resize:
    case Opcode::SignExtend:
    case Opcode::ByteSwap:
      return kInputs;
    default:
      return std::nullopt;
    }
  }

  /// Runs such an operation on one field of the shadows.
  void rearrange(uint64_t Shadow::*field, uint64_t *result) const {
    std::array<uint64_t, (kInputs + 1) * kMaxWords> scratch;
    Op copy = op_;
    copy.result = kInputs * kMaxWords;
    for (unsigned input = 0; input < kInputs; ++input) {
      copy.operands[input] = Operand(Operand::Register, input * kMaxWords);
      for (uint32_t i = 0; i < counts_[input]; ++i)
        scratch[input * kMaxWords + i] = input == selector() ? values(input)[i] : shadows(input)[i].*field;
    }
    replay::evaluate(copy, scratch.data());
    std::copy_n(scratch.begin() + copy.result, words_, result);
  }

  void findUndefined(uint64_t *result) const {
    std::fill_n(result, words_, 0);
    if (origin_ == 0)
      return;
    const bool isNarrow = std::max(op_.bits, op_.fromBits) <= 64;
    const std::optional<unsigned> picks = selector();
    if (isNarrow && format::isLanewise(op_.opcode))
      findUndefinedByLane(result);
    else if (isNarrow && op_.opcode == Opcode::Reduce)
      *result = undefinedInReduction();
    else if (picks && (picks == kInputs || std::ranges::none_of(shadows(*picks), &Shadow::undefined)))
      rearrange(&Shadow::undefined, result);
    else if (op_.opcode >= Opcode::And && op_.opcode <= Opcode::Xor)
      for (uint32_t i = 0; i < words_; ++i)
        result[i] = undefinedInLane(op_.opcode, op_, laneOf(0, i, 64), laneOf(1, i, 64), {});
    else
      std::fill_n(result, words_, op_.lanes == 1 && op_.bits < 64 ? lowBits<uint64_t>(op_.bits) : kAll);
  }

  void findUndefinedByLane(uint64_t *result) const {
    for (uint32_t i = 0; i < op_.lanes; ++i) {
      const Lane a = laneOf(0, i, op_.fromBits);
      const Lane b = laneOf(1, i, op_.fromBits);
      const Lane c = laneOf(2, i, op_.opcode == Opcode::Select ? 1 : op_.fromBits);
      const uint32_t bit = 8 * i * format::laneBytes(op_.bits);
      if ((a.undefined | b.undefined | c.undefined) != 0)
        result[bit / 64] |= (undefinedInLane(op_.opcode, op_, a, b, c) & lowBits<uint64_t>(op_.bits)) << bit % 64;
    }
  }

  uint64_t undefinedInReduction() const {
    const auto opcode = static_cast<Opcode>(op_.immediate);
    const auto mask = lowBits<uint64_t>(op_.bits);
    Lane folded = laneOf(0, 0, op_.bits);
    for (uint32_t i = 1; i < op_.lanes; ++i) {
      const Lane next = laneOf(0, i, op_.bits);
      folded = {replay::rules::apply<uint64_t>(opcode, op_, folded.value, next.value, 0) & mask,
                folded.undefined | next.undefined ? undefinedInLane(opcode, op_, folded, next, {}) & mask : 0};
    }
    return folded.undefined;
  }

  void findTags(Tag *result, ObjectTable &objects) const {
    const bool isOnWords = op_.bits == 64 && op_.fromBits == 64;
    if (hasTags_ && isOnWords && selector() && (!format::isLanewise(op_.opcode) || op_.opcode == Opcode::Select)) {
      rearrange(&Shadow::tag, result);
    } else if (hasTags_ && isOnWords && op_.lanes == 1 && format::isLanewise(op_.opcode)) {
      *result = tagOfArithmetic(objects);
    } else {
      std::fill_n(result, words_, hasTags_ && op_.bits > 1 ? kMixedPointers : 0);
    }
  }

  /// Integer arithmetic keeps a pointer's provenance only while the result stays in its object, as when it is aligned
  /// or has flags in its low bits.
  Tag tagOfArithmetic(ObjectTable &objects) const {
    const Tag a = pointerTag(0);
    const Tag b = pointerTag(1);
    const auto result =
        replay::rules::apply<uint64_t>(op_.opcode, op_, *values(0), counts_[1] != 0 ? *values(1) : 0, 0);
    if (op_.opcode == Opcode::AddScaled)
      return tagAfterIndexing(a, b, result, objects);
    if (op_.opcode == Opcode::Resize || (op_.opcode == Opcode::Add && b == 0 && op_.operands[1].isConstant()))
      return a;
    if (op_.opcode == Opcode::Subtract && a == b && isPointer(a))
      return 0;
    for (const Tag tag : {a, b})
      if (const TrackedObject *object = objects.find(tag); object && object->holds(result, 0))
        return tag;
    return kMixedPointers;
  }

  const Op &op_;
  const Operands &operands_;
  uint32_t words_;
  std::array<uint32_t, kInputs> counts_{};
  Tag origin_ = 0;
  bool hasTags_ = false;
};

} // namespace

void propagate(const Op &op, const Operands &operands, ObjectTable &objects) { Propagation(op, operands).run(objects); }

} // namespace memreel::checker
