// What each lanewise opcode does to one lane. `Word` is uint64_t, or Wide for lanes of more than 64 bits.
#pragma once

#include "format/recipe.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace memreel::replay {

using Wide = __uint128_t;

template <class Word>
constexpr Word lowBits(uint32_t bits) {
  return ~Word{0} >> (8 * sizeof(Word) - bits);
}

template <class Word>
constexpr auto signExtended(Word value, uint32_t bits) {
  using Signed = std::conditional_t<sizeof(Word) == 8, int64_t, __int128_t>;
  const uint32_t spare = 8 * sizeof(Word) - bits;
  return static_cast<Signed>(value << spare) >> spare;
}

namespace rules {

using format::Opcode;

template <class Real>
using BitsOf = std::conditional_t<sizeof(Real) == 4, uint32_t, uint64_t>;

template <class Real>
uint64_t bitsOf(Real value) {
  return std::bit_cast<BitsOf<Real>>(value);
}

template <class Real>
Real rounded(Real value, format::Rounding rounding) {
  switch (rounding) {
  case format::Rounding::Down:
    return std::floor(value);
  case format::Rounding::Up:
    return std::ceil(value);
  case format::Rounding::TowardsZero:
    return std::trunc(value);
  case format::Rounding::HalfAway:
    return std::round(value);
  default:
    return std::nearbyint(value);
  }
}

inline uint64_t truncatedToInteger(Opcode opcode, double value, uint32_t bits) {
  const uint64_t sign = uint64_t{1} << (bits - 1);
  const auto half = static_cast<double>(sign);
  if (opcode == Opcode::FloatToUnsignedSaturated)
    return value >= 2 * half ? ~uint64_t{0} : value >= 1 ? static_cast<uint64_t>(value) : 0;
  if (value >= -half && value < half)
    return static_cast<int64_t>(value);
  if (opcode == Opcode::FloatToSigned)
    return sign;
  return std::isnan(value) ? 0 : value < 0 ? sign : sign - 1;
}

template <class Real>
uint64_t onReals(Opcode opcode, const format::Instruction &in, uint64_t first, uint64_t second, uint64_t third) {
  const auto real = [](uint64_t bits) { return std::bit_cast<Real>(static_cast<BitsOf<Real>>(bits)); };
  const Real a = real(first);
  const Real b = real(second);
  switch (opcode) {
  case Opcode::FloatAdd:
    return bitsOf(a + b);
  case Opcode::FloatSubtract:
    return bitsOf(a - b);
  case Opcode::FloatMultiply:
    return bitsOf(a * b);
  case Opcode::FloatDivide:
    return bitsOf(a / b);
  case Opcode::FloatMultiplyAdd:
    return bitsOf(std::fma(a, b, real(third)));
  case Opcode::FloatSqrt:
    return bitsOf(std::sqrt(a));
  case Opcode::FloatRound:
    return bitsOf(rounded(a, static_cast<format::Rounding>(in.immediate)));
  case Opcode::FloatResize:
    return in.bits == 32 ? bitsOf(static_cast<float>(a)) : bitsOf(static_cast<double>(a));
  case Opcode::FloatCompare:
    return (in.immediate & (a == b ? 1 : a > b ? 2 : a < b ? 4 : 8)) != 0;
  default:
    return truncatedToInteger(opcode, a, in.bits);
  }
}

template <class Integer>
uint64_t toReal(Integer value, uint32_t bits) {
  return bits == 32 ? bitsOf(static_cast<float>(value)) : bitsOf(static_cast<double>(value));
}

template <class Word>
Word onBits(Opcode opcode, Word value, uint32_t bits) {
  const auto low = static_cast<uint64_t>(value);
  const auto high = static_cast<uint64_t>(static_cast<Wide>(value) >> 64);
  switch (opcode) {
  case Opcode::PopCount:
    return std::popcount(low) + std::popcount(high);
  case Opcode::LeadingZeros:
    return bits - (high ? 64 + std::bit_width(high) : std::bit_width(low));
  case Opcode::TrailingZeros:
    return low ? std::countr_zero(low) : high ? 64 + std::countr_zero(high) : bits;
  default:
    break;
  }
  const uint32_t step = opcode == Opcode::ByteSwap ? 8 : 1;
  Word reversed = 0;
  for (uint32_t done = 0; done < bits; done += step, value >>= step)
    reversed = reversed << step | (value & lowBits<Word>(step));
  return reversed;
}

template <class Word>
Word onSignedSum(Opcode opcode, Word a, Word b, uint32_t bits) {
  const bool adds = opcode == Opcode::AddSaturatedSigned || opcode == Opcode::AddOverflowsSigned;
  const Word sign = Word{1} << (bits - 1);
  const Word result = adds ? a + b : a - b;
  const bool overflows = ((adds ? ~(a ^ b) : a ^ b) & (a ^ result) & sign) != 0;
  if (opcode == Opcode::AddOverflowsSigned || opcode == Opcode::SubtractOverflowsSigned)
    return overflows;
  return !overflows ? result : a & sign ? sign : sign - 1;
}

/// Operands are zero-extended. The result may have stray bits above its width.
template <class Word>
Word apply(Opcode opcode, const format::Instruction &in, Word a, Word b, Word c) {
  const uint32_t bits = in.fromBits;
  const auto signedA = signExtended(a, bits);
  const auto signedB = signExtended(b, bits);
  switch (opcode) {
  case Opcode::Resize:
    return a;
  case Opcode::SignExtend:
    return signedA;
  case Opcode::Abs:
    return signedA < 0 ? 0 - a : a;
  case Opcode::ByteSwap:
  case Opcode::BitReverse:
  case Opcode::PopCount:
  case Opcode::LeadingZeros:
  case Opcode::TrailingZeros:
    return onBits(opcode, a, bits);
  case Opcode::SignedToFloat:
    return toReal(static_cast<int64_t>(signedA), in.bits);
  case Opcode::UnsignedToFloat: // a compiler's own way may give -0.0 when rounding is downwards
    return a == 0 ? 0 : toReal(static_cast<uint64_t>(a), in.bits);
  case Opcode::Add:
    return a + b;
  case Opcode::Subtract:
    return a - b;
  case Opcode::Multiply:
    return a * b;
  case Opcode::And:
    return a & b;
  case Opcode::Or:
    return a | b;
  case Opcode::Xor:
    return a ^ b;
  case Opcode::ShiftLeft:
    return b < bits ? a << b : 0;
  case Opcode::ShiftRight:
    return b < bits ? a >> b : 0;
  case Opcode::ShiftRightSigned:
    return signedA >> (b < bits ? b : bits - 1);
  case Opcode::Divide:
    return b ? a / b : 0;
  case Opcode::DivideSigned:
    return b == 0 ? 0 : signedB == -1 ? 0 - a : static_cast<Word>(signedA / signedB);
  case Opcode::Remainder:
    return b ? a % b : a;
  case Opcode::RemainderSigned:
    return b == 0 ? a : signedB == -1 ? 0 : static_cast<Word>(signedA % signedB);
  case Opcode::Min:
    return std::min(a, b);
  case Opcode::MinSigned:
    return signedA < signedB ? a : b;
  case Opcode::Max:
    return std::max(a, b);
  case Opcode::MaxSigned:
    return signedA > signedB ? a : b;
  case Opcode::AddSaturated:
    return a + std::min<Word>(b, lowBits<Word>(bits) - a);
  case Opcode::SubtractSaturated:
    return a - std::min(a, b);
  case Opcode::AddSaturatedSigned:
  case Opcode::SubtractSaturatedSigned:
  case Opcode::AddOverflowsSigned:
  case Opcode::SubtractOverflowsSigned:
    return onSignedSum(opcode, a, b, bits);
  case Opcode::AddOverflows:
    return b > lowBits<Word>(bits) - a;
  case Opcode::MultiplyOverflows:
    return static_cast<Wide>(a) * b > lowBits<Wide>(bits);
  case Opcode::MultiplyOverflowsSigned: {
    const Wide product = static_cast<Wide>(signedA) * static_cast<Wide>(signedB);
    return static_cast<Wide>(signExtended(product, bits)) != product;
  }
  case Opcode::Equal:
    return a == b;
  case Opcode::NotEqual:
    return a != b;
  case Opcode::Less:
    return a < b;
  case Opcode::LessSigned:
    return signedA < signedB;
  case Opcode::LessOrEqual:
    return a <= b;
  case Opcode::LessOrEqualSigned:
    return signedA <= signedB;
  case Opcode::AddScaled:
    return a + b * static_cast<Word>(in.immediate);
  case Opcode::FunnelLeft:
    return (c %= bits) == 0 ? a : a << c | b >> (bits - c);
  case Opcode::FunnelRight:
    return (c %= bits) == 0 ? b : a << (bits - c) | b >> c;
  case Opcode::Select:
    return c ? a : b;
  default:
    return bits == 32 ? onReals<float>(opcode, in, a, b, c) : onReals<double>(opcode, in, a, b, c);
  }
}

} // namespace rules
} // namespace memreel::replay
