// Floating point, scalar or in pieces of sixteen bytes.
#include "replay/native/x86_64/operations.h"

namespace memreel::replay::x86 {
namespace {

using namespace Xbyak::util;
using format::Opcode;
using Xbyak::Xmm;

// The arithmetic instructions differ only in their opcode, and in a prefix for the type.
constexpr uint8_t kSqrt = 0x51;
constexpr uint8_t kAdd = 0x58;
constexpr uint8_t kMultiply = 0x59;
constexpr uint8_t kSubtract = 0x5c;
constexpr uint8_t kDivide = 0x5e;
constexpr uint8_t kCompare = 0xc2;

class FloatCode {
public:
  FloatCode(Assembler &assembler, ValueCache &cache, const Op &op)
      : a_(assembler), cache_(cache), op_(op), isScalar_(op.lanes == 1), isDouble_(op.fromBits == 64) {}

  bool compile() {
    switch (op_.opcode) {
    case Opcode::FloatAdd:
      return arithmetic(kAdd);
    case Opcode::FloatSubtract:
      return arithmetic(kSubtract);
    case Opcode::FloatMultiply:
      return arithmetic(kMultiply);
    case Opcode::FloatDivide:
      return arithmetic(kDivide);
    case Opcode::FloatSqrt:
      return arithmetic(kSqrt);
    case Opcode::FloatMultiplyAdd:
      return multiplyAdd();
    case Opcode::FloatRound:
      return round();
    case Opcode::FloatCompare:
      return isScalar_ && compare();
    case Opcode::FloatResize:
      return isScalar_ && op_.bits != op_.fromBits && resize();
    case Opcode::SignedToFloat:
    case Opcode::UnsignedToFloat:
      return fromInteger();
    case Opcode::FloatToSigned:
      return toInteger();
    default:
      return false;
    }
  }

private:
  /// A scalar float's upper half stays zero, since scalar instructions take it from their first source.
  template <class Emit>
  bool inPieces(Emit emit) {
    const uint32_t bytes = op_.lanes * format::laneBytes(op_.bits);
    if (!isScalar_ && bytes % 8 != 0)
      return false;
    for (uint32_t word = 0; word < format::wordsFor(bytes); word += 2) {
      const uint32_t words = std::min(format::wordsFor(bytes) - word, 2U);
      std::array<Xmm, 3> inputs;
      for (unsigned i = 0; i < format::laneOperandCount(op_.opcode); ++i)
        inputs[i] = cache_.vector(op_.operands[i].word(word), words);
      const Xmm result = cache_.freeVector();
      emit(result, inputs);
      if (!isScalar_ && words == 1)
        a_.vmovq(result, result);
      cache_.define(op_.result + word, words, result);
    }
    return true;
  }

  void encode(uint8_t opcode, const Xmm &result, const Xmm &first, const Xmm &second) {
    const int prefix = isScalar_ ? (isDouble_ ? 3 : 2) : (isDouble_ ? 1 : 0);
    a_.db(0xc4);
    a_.db((result.getIdx() < 8 ? 0x80 : 0) | 0x40 | (second.getIdx() < 8 ? 0x20 : 0) | 1);
    a_.db((15 - first.getIdx()) << 3 | prefix);
    a_.db(opcode);
    a_.db(0xc0 | result.getIdx() % 8 << 3 | second.getIdx() % 8);
  }

  bool arithmetic(uint8_t opcode) {
    return inPieces([&](const Xmm &result, const auto &inputs) {
      if (opcode == kSqrt)
        encode(opcode, result, isScalar_ ? inputs[0] : xmm0, inputs[0]);
      else
        encode(opcode, result, inputs[0], inputs[1]);
    });
  }

  bool multiplyAdd() {
    return inPieces([&](const Xmm &result, const auto &inputs) {
      a_.vmovaps(result, inputs[2]);
      if (isScalar_)
        isDouble_ ? a_.vfmadd231sd(result, inputs[0], inputs[1]) : a_.vfmadd231ss(result, inputs[0], inputs[1]);
      else
        isDouble_ ? a_.vfmadd231pd(result, inputs[0], inputs[1]) : a_.vfmadd231ps(result, inputs[0], inputs[1]);
    });
  }

  bool round() {
    if (op_.immediate < 0 || op_.immediate > static_cast<int32_t>(format::Rounding::Current))
      return false;
    const uint8_t mode = op_.immediate + 1;
    return inPieces([&](const Xmm &result, const auto &inputs) {
      isDouble_ ? a_.vroundpd(result, inputs[0], mode) : a_.vroundps(result, inputs[0], mode);
    });
  }

  bool compare() {
    const Xmm left = cache_.vector(op_.operands[0], 1);
    encode(kCompare, xmm0, left, cache_.vector(op_.operands[1], 1));
    a_.db(comparePredicateOf(op_));
    const Xbyak::Reg64 result = cache_.freeWord();
    a_.vmovd(result.cvt32(), xmm0);
    a_.and_(result.cvt32(), 1);
    cache_.define(op_.result, result);
    return true;
  }

  bool resize() {
    return inPieces([&](const Xmm &result, const auto &inputs) {
      isDouble_ ? a_.vcvtpd2ps(result, inputs[0]) : a_.vcvtps2pd(result, inputs[0]);
    });
  }

  bool fromInteger() {
    const bool isSigned = op_.opcode == Opcode::SignedToFloat;
    if (!isScalar_)
      return isSigned && op_.bits == 32 && op_.fromBits == 32 &&
             inPieces([&](const Xmm &result, const auto &inputs) { a_.vcvtdq2ps(result, inputs[0]); });
    if (isSigned ? op_.fromBits != 32 && op_.fromBits != 64 : op_.fromBits == 64)
      return false;
    const Xbyak::Reg from = cache_.word(op_.operands[0]).changeBit(isSigned ? op_.fromBits : 64);
    const Xmm result = cache_.freeVector();
    a_.vxorps(result, result, result);
    op_.bits == 64 ? a_.vcvtsi2sd(result, result, from) : a_.vcvtsi2ss(result, result, from);
    cache_.define(op_.result, 1, result);
    return true;
  }

  bool toInteger() {
    if (!isScalar_)
      return op_.bits == 32 && !isDouble_ &&
             inPieces([&](const Xmm &result, const auto &inputs) { a_.vcvttps2dq(result, inputs[0]); });
    if (op_.bits != 32 && op_.bits != 64)
      return false;
    const Xmm from = cache_.vector(op_.operands[0], 1);
    const Xbyak::Reg64 result = cache_.freeWord();
    const auto convert = [&](const auto &to) { isDouble_ ? a_.vcvttsd2si(to, from) : a_.vcvttss2si(to, from); };
    op_.bits == 64 ? convert(result) : convert(result.cvt32());
    cache_.define(op_.result, result);
    return true;
  }

  Assembler &a_;
  ValueCache &cache_;
  const Op &op_;
  bool isScalar_;
  bool isDouble_;
};

} // namespace

uint8_t comparePredicateOf(const Op &op) {
  constexpr std::array<uint8_t, 16> kPredicates{0x0b, 0x00, 0x0e, 0x0d, 0x01, 0x02, 0x0c, 0x07,
                                                0x03, 0x08, 0x06, 0x05, 0x09, 0x0a, 0x04, 0x0f};
  return kPredicates[op.immediate & 15];
}

bool compileFloat(Assembler &assembler, ValueCache &cache, const Op &op) {
  return FloatCode(assembler, cache, op).compile();
}

} // namespace memreel::replay::x86
