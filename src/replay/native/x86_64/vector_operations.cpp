// Integer vectors and the moving of lanes, in pieces of sixteen bytes.
#include "replay/native/x86_64/operations.h"

#include <functional>

namespace memreel::replay::x86 {
namespace {

using namespace Xbyak::util;
using format::laneBytes;
using format::Opcode;
using format::Operand;
using format::wordsFor;
using Xbyak::Xmm;

using Generator = Xbyak::CodeGenerator;
using Binary = void (Generator::*)(const Xmm &, const Xmm &, const Xbyak::Operand &);
using Unary = void (Generator::*)(const Xmm &, const Xbyak::Operand &);
using ByWidth = std::array<Binary, 4>; // for lanes of 1, 2, 4 and 8 bytes

constexpr ByWidth kSubtract{&Generator::vpsubb, &Generator::vpsubw, &Generator::vpsubd, &Generator::vpsubq};
constexpr ByWidth kEqual{&Generator::vpcmpeqb, &Generator::vpcmpeqw, &Generator::vpcmpeqd, &Generator::vpcmpeqq};
constexpr ByWidth kGreater{&Generator::vpcmpgtb, &Generator::vpcmpgtw, &Generator::vpcmpgtd, &Generator::vpcmpgtq};

constexpr std::pair<Opcode, ByWidth> kBinaries[] = {
    {Opcode::Add, {&Generator::vpaddb, &Generator::vpaddw, &Generator::vpaddd, &Generator::vpaddq}},
    {Opcode::Subtract, kSubtract},
    {Opcode::Multiply, {nullptr, &Generator::vpmullw, &Generator::vpmulld, nullptr}},
    {Opcode::And, {&Generator::vpand, &Generator::vpand, &Generator::vpand, &Generator::vpand}},
    {Opcode::Or, {&Generator::vpor, &Generator::vpor, &Generator::vpor, &Generator::vpor}},
    {Opcode::Xor, {&Generator::vpxor, &Generator::vpxor, &Generator::vpxor, &Generator::vpxor}},
    {Opcode::ShiftLeft, {nullptr, nullptr, &Generator::vpsllvd, &Generator::vpsllvq}},
    {Opcode::ShiftRight, {nullptr, nullptr, &Generator::vpsrlvd, &Generator::vpsrlvq}},
    {Opcode::ShiftRightSigned, {nullptr, nullptr, &Generator::vpsravd, nullptr}},
    {Opcode::Min, {&Generator::vpminub, &Generator::vpminuw, &Generator::vpminud, nullptr}},
    {Opcode::MinSigned, {&Generator::vpminsb, &Generator::vpminsw, &Generator::vpminsd, nullptr}},
    {Opcode::Max, {&Generator::vpmaxub, &Generator::vpmaxuw, &Generator::vpmaxud, nullptr}},
    {Opcode::MaxSigned, {&Generator::vpmaxsb, &Generator::vpmaxsw, &Generator::vpmaxsd, nullptr}},
    {Opcode::AddSaturated, {&Generator::vpaddusb, &Generator::vpaddusw, nullptr, nullptr}},
    {Opcode::AddSaturatedSigned, {&Generator::vpaddsb, &Generator::vpaddsw, nullptr, nullptr}},
    {Opcode::SubtractSaturated, {&Generator::vpsubusb, &Generator::vpsubusw, nullptr, nullptr}},
    {Opcode::SubtractSaturatedSigned, {&Generator::vpsubsb, &Generator::vpsubsw, nullptr, nullptr}},
};

/// Keeps a result's pieces and those of its operands within the cache at once.
constexpr uint32_t kMaxBytes = 64;
constexpr uint8_t kZeroByte = 0x80;

/// One byte of a value with `words` words, or zero without an operand.
struct SourceByte {
  Operand value;
  uint32_t words = 0;
  uint32_t byte = 0;
};

class VectorCode {
public:
  VectorCode(Assembler &assembler, ValueCache &cache, const Op &op)
      : a_(assembler), cache_(cache), op_(op), from_(laneBytes(op.fromBits)), to_(laneBytes(op.bits)),
        inWords_(wordsFor(op.lanes * from_)), outWords_(wordsFor(op.lanes * to_)) {}

  bool compile() {
    const auto isUsual = [](uint32_t bits) { return bits == 1 || (bits <= 64 && bits == 8 * laneBytes(bits)); };
    if (!isUsual(op_.bits) || !isUsual(op_.fromBits) || op_.lanes * std::max(from_, to_) > kMaxBytes)
      return false;
    if ((op_.opcode >= Opcode::Equal && op_.opcode <= Opcode::LessOrEqualSigned) || op_.opcode == Opcode::FloatCompare)
      return op_.fromBits > 1 && compare();
    switch (op_.opcode) {
    case Opcode::Resize:
    case Opcode::SignExtend:
      return op_.bits > 1 && resize();
    case Opcode::Select:
      return select();
    case Opcode::Shuffle:
      return op_.size * to_ <= kMaxBytes && shuffle();
    case Opcode::Extract:
      return op_.operands[1].isConstant() && extract();
    case Opcode::Insert:
      return op_.operands[2].isConstant() && insert();
    case Opcode::PackBits:
      return op_.lanes <= 16 && packBits();
    case Opcode::Abs:
      return op_.bits > 1 && to_ < 8 && absolute();
    default:
      return binary();
    }
  }

private:
  static uint32_t pieceWords(uint32_t words, uint32_t piece) { return std::min(words - 2 * piece, 2U); }
  static size_t widthIndex(uint32_t bytes) { return std::countr_zero(bytes); }

  Xmm input(unsigned index, uint32_t piece) {
    return cache_.vector(op_.operands[index].word(2 * piece), pieceWords(inWords_, piece));
  }
  uint32_t constantLane(unsigned index) const {
    return std::min<uint64_t>(op_.function->constants[op_.operands[index].index()], op_.lanes - 1);
  }

  Xbyak::Address bytesBy(const std::function<uint8_t(uint32_t)> &byteAt) {
    std::array<uint64_t, 2> words{};
    for (uint32_t i = 0; i < 16; ++i)
      words[i / 8] |= uint64_t{byteAt(i)} << 8 * (i % 8);
    return cache_.pooled(words[0], words[1]);
  }

  template <class Emit>
  bool eachPiece(Emit emit) {
    for (uint32_t piece = 0; 2 * piece < outWords_; ++piece) {
      const Xmm result = emit(piece);
      cache_.define(op_.result + 2 * piece, pieceWords(outWords_, piece), result);
    }
    return true;
  }

  /// Sixteen bytes from anywhere: one shuffle for each piece that they come from.
  Xmm gather(const std::function<SourceByte(uint32_t)> &sourceOf) {
    std::array<SourceByte, 16> sources;
    for (uint32_t i = 0; i < 16; ++i)
      sources[i] = sourceOf(i);
    const Xmm result = cache_.freeVector();
    bool isFirst = true;
    for (const SourceByte &next : sources) {
      const SourceByte wanted = next;
      if (!wanted.value)
        continue;
      const Xmm piece =
          cache_.vector(wanted.value.word(wanted.byte / 16 * 2), pieceWords(wanted.words, wanted.byte / 16));
      a_.vpshufb(isFirst ? result : xmm0, piece, bytesBy([&](uint32_t i) -> uint8_t {
                   if (sources[i].value != wanted.value || sources[i].byte / 16 != wanted.byte / 16)
                     return kZeroByte;
                   return std::exchange(sources[i], {}).byte % 16;
                 }));
      if (!std::exchange(isFirst, false))
        a_.vpor(result, result, xmm0);
    }
    if (isFirst)
      a_.vpxor(result, result, result);
    return result;
  }

  /// `sourceOf` is asked for each byte of each lane.
  Xmm gatherLanes(uint32_t piece, const std::function<SourceByte(uint32_t, uint32_t)> &sourceOf) {
    return gather([&](uint32_t i) {
      const uint32_t lane = (16 * piece + i) / to_;
      return lane < op_.lanes ? sourceOf(lane, i % to_) : SourceByte{};
    });
  }

  Xmm resized(Operand value, uint32_t bytesEach, uint32_t piece) {
    return gatherLanes(piece, [&](uint32_t lane, uint32_t byte) {
      return byte < bytesEach ? SourceByte{value, wordsFor(op_.lanes * bytesEach), lane * bytesEach + byte}
                              : SourceByte{};
    });
  }

  void negate(const Xmm &value) {
    a_.vpxor(xmm0, xmm0, xmm0);
    (a_.*kSubtract[widthIndex(to_)])(value, xmm0, value);
  }

  bool resize() {
    return eachPiece([&](uint32_t piece) {
      const Xmm result = resized(op_.operands[0], from_, piece);
      if (op_.opcode == Opcode::SignExtend && op_.fromBits == 1) {
        negate(result);
      } else if (op_.opcode == Opcode::SignExtend && from_ < to_) {
        const Xbyak::Address sign = bytesBy([&](uint32_t i) { return i % to_ == from_ - 1 ? 0x80 : 0; });
        a_.vpxor(result, result, sign);
        (a_.*kSubtract[widthIndex(to_)])(result, result, sign);
      }
      return result;
    });
  }

  bool select() {
    return eachPiece([&](uint32_t piece) {
      const Xmm result = resized(op_.operands[2], 1, piece);
      negate(result);
      const Xmm ifSet = input(0, piece);
      a_.vpblendvb(result, input(1, piece), ifSet, result);
      return result;
    });
  }

  bool shuffle() {
    const auto picks = op_.function->entries(op_.list);
    return eachPiece([&](uint32_t piece) {
      return gatherLanes(piece, [&](uint32_t lane, uint32_t byte) {
        return SourceByte{op_.operands[picks[lane] / op_.size], wordsFor(op_.size * to_),
                          picks[lane] % op_.size * to_ + byte};
      });
    });
  }

  bool extract() {
    const Xmm result = gather([&](uint32_t i) {
      return i < to_ ? SourceByte{op_.operands[0], outWords_, constantLane(1) * to_ + i} : SourceByte{};
    });
    cache_.define(op_.result, 1, result);
    return true;
  }

  bool insert() {
    return eachPiece([&](uint32_t piece) {
      return gatherLanes(piece, [&](uint32_t lane, uint32_t byte) {
        return lane == constantLane(2) ? SourceByte{op_.operands[1], 1, byte}
                                       : SourceByte{op_.operands[0], outWords_, lane * to_ + byte};
      });
    });
  }

  bool packBits() {
    a_.vpsllw(xmm0, cache_.vector(op_.operands[0], outWords_), 7);
    const Xbyak::Reg64 result = cache_.freeWord();
    a_.vpmovmskb(result.cvt32(), xmm0);
    cache_.define(op_.result, result);
    return true;
  }

  bool absolute() {
    constexpr std::array<Unary, 3> kAbsolute{&Generator::vpabsb, &Generator::vpabsw, &Generator::vpabsd};
    return eachPiece([&](uint32_t piece) {
      const Xmm value = input(0, piece);
      const Xmm result = cache_.freeVector();
      (a_.*kAbsolute[widthIndex(to_)])(result, value);
      return result;
    });
  }

  /// Leaves all ones in xmm0 where the comparison holds, or, if it returns true, where it does not.
  bool comparePiece(uint32_t piece) {
    Xmm left = input(0, piece);
    Xmm right = input(1, piece);
    const Opcode opcode = op_.opcode;
    if (opcode == Opcode::FloatCompare) {
      from_ == 8 ? a_.vcmppd(xmm0, left, right, comparePredicateOf(op_))
                 : a_.vcmpps(xmm0, left, right, comparePredicateOf(op_));
      return false;
    }
    if (opcode == Opcode::Equal || opcode == Opcode::NotEqual) {
      (a_.*kEqual[widthIndex(from_)])(xmm0, left, right);
      return opcode == Opcode::NotEqual;
    }
    if (opcode == Opcode::Less || opcode == Opcode::LessOrEqual) {
      const Xbyak::Address sign = bytesBy([&](uint32_t i) { return i % from_ == from_ - 1 ? 0x80 : 0; });
      a_.vpxor(xmm0, std::exchange(left, xmm0), sign);
      a_.vpxor(xmm1, std::exchange(right, xmm1), sign);
    }
    const bool isStrict = opcode == Opcode::Less || opcode == Opcode::LessSigned;
    (a_.*kGreater[widthIndex(from_)])(xmm0, isStrict ? right : left, isStrict ? left : right);
    return !isStrict;
  }

  bool compare() {
    return eachPiece([&](uint32_t piece) {
      const Xmm result = cache_.freeVector();
      const uint32_t lanes = std::min(op_.lanes - 16 * piece, 16U);
      const uint32_t lanesPerPiece = 16 / from_;
      bool isInverted = false;
      a_.vpxor(result, result, result);
      for (uint32_t first = 0; first < lanes; first += lanesPerPiece) {
        isInverted = comparePiece((16 * piece + first) / lanesPerPiece);
        a_.vpshufb(xmm0, xmm0,
                   bytesBy([&](uint32_t i) { return i - first < lanesPerPiece ? (i - first) * from_ : kZeroByte; }));
        a_.vpor(result, result, xmm0);
      }
      const Xbyak::Address ones = bytesBy([&](uint32_t i) { return i < lanes; });
      isInverted ? a_.vpandn(result, result, ones) : a_.vpand(result, result, ones);
      return result;
    });
  }

  /// There is no shift of 16-bit lanes by differing amounts.
  bool shiftHalfwords() {
    if (!op_.operands[1].isConstant() || op_.lanes % 4 != 0)
      return false;
    const auto amounts = std::span(op_.function->constants).subspan(op_.operands[1].index(), inWords_);
    const auto amount = static_cast<uint8_t>(amounts.front());
    if (!std::ranges::all_of(amounts, [&](uint64_t word) { return word == amount * 0x0001000100010001ULL; }))
      return false;
    return eachPiece([&](uint32_t piece) {
      const Xmm value = input(0, piece);
      const Xmm result = cache_.freeVector();
      if (op_.opcode == Opcode::ShiftLeft)
        a_.vpsllw(result, value, amount);
      else
        op_.opcode == Opcode::ShiftRight ? a_.vpsrlw(result, value, amount) : a_.vpsraw(result, value, amount);
      return result;
    });
  }

  bool multiplyWords() {
    return eachPiece([&](uint32_t piece) {
      const Xmm left = input(0, piece);
      const Xmm right = input(1, piece);
      const Xmm result = cache_.freeVector();
      a_.vpsrlq(xmm0, left, 32);
      a_.vpmuludq(xmm0, xmm0, right);
      a_.vpsrlq(xmm1, right, 32);
      a_.vpmuludq(xmm1, xmm1, left);
      a_.vpaddq(xmm0, xmm0, xmm1);
      a_.vpsllq(xmm0, xmm0, 32);
      a_.vpmuludq(result, left, right);
      a_.vpaddq(result, result, xmm0);
      return result;
    });
  }

  bool binary() {
    if (op_.bits == 1 && (op_.opcode < Opcode::And || op_.opcode > Opcode::Xor))
      return false;
    if (op_.bits == 16 && op_.opcode >= Opcode::ShiftLeft && op_.opcode <= Opcode::ShiftRightSigned)
      return shiftHalfwords();
    if (op_.bits == 64 && op_.opcode == Opcode::Multiply)
      return multiplyWords();
    const auto *rule = std::ranges::find(kBinaries, op_.opcode, &std::pair<Opcode, ByWidth>::first);
    const Binary instruction = rule == std::end(kBinaries) ? nullptr : rule->second[widthIndex(to_)];
    return instruction && eachPiece([&](uint32_t piece) {
             const Xmm left = input(0, piece);
             const Xmm right = input(1, piece);
             const Xmm result = cache_.freeVector();
             (a_.*instruction)(result, left, right);
             return result;
           });
  }

  Assembler &a_;
  ValueCache &cache_;
  const Op &op_;
  uint32_t from_; // bytes in a lane of the operands
  uint32_t to_;
  uint32_t inWords_;
  uint32_t outWords_;
};

} // namespace

bool compileVector(Assembler &assembler, ValueCache &cache, const Op &op) {
  return VectorCode(assembler, cache, op).compile();
}

} // namespace memreel::replay::x86
