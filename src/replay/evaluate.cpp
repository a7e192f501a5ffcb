#include "replay/evaluate.h"

#include "format/limits.h"
#include "replay/lane_rules.h"

#include <cstring>

namespace memreel::replay {
namespace {

using format::laneBytes;
using format::Opcode;

template <class Word>
Word readLane(const uint64_t *words, uint32_t lane, uint32_t bits) {
  const uint32_t bytes = laneBytes(bits);
  if constexpr (sizeof(Word) > 8)
    if (bytes > 8)
      return (words[2 * lane] | static_cast<Word>(words[2 * lane + 1]) << 64) & lowBits<Word>(bits);
  const uint32_t at = lane * bytes;
  return words[at / 8] >> 8 * (at % 8) & lowBits<uint64_t>(bits);
}

/// Gathers lanes in order, apart from the registers, since a result may overlap its operands.
class Result {
public:
  template <class Word>
  void append(Word lane, uint32_t bits) {
    lane &= lowBits<Word>(bits);
    const auto low = static_cast<uint64_t>(lane);
    words_[bytes_ / 8] = bytes_ % 8 == 0 ? low : words_[bytes_ / 8] | low << 8 * (bytes_ % 8);
    if constexpr (sizeof(Word) > 8)
      if (bits > 64)
        words_[bytes_ / 8 + 1] = static_cast<uint64_t>(lane >> 64);
    bytes_ += laneBytes(bits);
  }
  void storeTo(uint64_t *registers) const {
    for (uint32_t i = 0; i < format::wordsFor(bytes_); ++i)
      registers[i] = words_[i];
  }

private:
  uint64_t words_[format::wordsFor(format::kMaxValueBytes)];
  uint32_t bytes_ = 0;
};

template <class Word>
class Evaluation {
public:
  Evaluation(const Op &op, uint64_t *registers) : op_(op), registers_(registers) {}

  void run() {
    if (format::isLanewise(op_.opcode))
      lanewise();
    else
      onVector();
    result_.storeTo(registers_ + op_.result);
  }

private:
  const uint64_t *operand(unsigned index) const { return wordsAt(op_.operands[index], *op_.function, registers_); }
  Word lane(unsigned index, uint32_t position) const { return readLane<Word>(operand(index), position, op_.bits); }
  uint32_t laneIndex(unsigned index) const { return std::min<uint64_t>(*operand(index), op_.lanes - 1); }

  void lanewise() {
    const unsigned operands = format::laneOperandCount(op_.opcode);
    const uint32_t thirdBits = op_.opcode == Opcode::Select ? 1 : op_.fromBits;
    for (uint32_t i = 0; i < op_.lanes; ++i) {
      const Word a = readLane<Word>(operand(0), i, op_.fromBits);
      const Word b = operands > 1 ? readLane<Word>(operand(1), i, op_.fromBits) : 0;
      const Word c = operands > 2 ? readLane<Word>(operand(2), i, thirdBits) : 0;
      result_.append(rules::apply(op_.opcode, op_, a, b, c), op_.bits);
    }
  }

  void onVector() {
    switch (op_.opcode) {
    case Opcode::Extract:
      return result_.append(lane(0, laneIndex(1)), op_.bits);
    case Opcode::Insert:
      for (uint32_t i = 0; i < op_.lanes; ++i)
        result_.append(i == laneIndex(2) ? lane(1, 0) : lane(0, i), op_.bits);
      return;
    case Opcode::Shuffle:
      for (const uint32_t pick : op_.function->entries(op_.list))
        result_.append(pick < op_.size ? lane(0, pick) : lane(1, pick - op_.size), op_.bits);
      return;
    case Opcode::Reduce: {
      Word folded = lane(0, 0);
      for (uint32_t i = 1; i < op_.lanes; ++i)
        folded = rules::apply<Word>(static_cast<Opcode>(op_.immediate), op_, folded, lane(0, i), 0) &
                 lowBits<Word>(op_.bits);
      return result_.append(folded, op_.bits);
    }
    case Opcode::PackBits:
      for (uint32_t first = 0; first < op_.lanes; first += 64) {
        uint64_t packed = 0;
        for (uint32_t i = first; i < std::min<uint32_t>(first + 64, op_.lanes); ++i)
          packed |= static_cast<uint64_t>(lane(0, i)) << i % 64;
        result_.append(packed, 64);
      }
      return;
    default:
      for (uint32_t i = 0; i < op_.lanes; ++i)
        result_.append(operand(0)[i / 64] >> i % 64, 1);
    }
  }

  const Op &op_;
  uint64_t *registers_;
  Result result_;
};

} // namespace

void evaluate(const Op &op, uint64_t *registers) noexcept {
  if (op.opcode == Opcode::Move || op.opcode == Opcode::Choose) {
    const bool takesFirst = op.opcode == Opcode::Move || *wordsAt(op.operands[2], *op.function, registers) != 0;
    const uint64_t *from = wordsAt(op.operands[takesFirst ? 0 : 1], *op.function, registers);
    if (op.size == 1)
      registers[op.result] = *from;
    else if (op.size > 1)
      std::memmove(registers + op.result, from, op.size * sizeof(uint64_t));
  } else if (std::max(op.bits, op.fromBits) > 64) {
    Evaluation<Wide>(op, registers).run();
  } else {
    Evaluation<uint64_t>(op, registers).run();
  }
}

} // namespace memreel::replay
