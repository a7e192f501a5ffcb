#include "replay/lane_rules.h"
#include "replay/native/x86_64/operations.h"

namespace memreel::replay::x86 {
namespace {

using namespace Xbyak::util;
using format::Opcode;
using Xbyak::Reg64;

/// The low nibble of a conditional jump's, move's or set's opcode.
enum class Condition : uint8_t {
  Overflow = 0,
  Below = 2,
  Equal = 4,
  NotEqual = 5,
  BelowOrEqual = 6,
  Less = 12,
  LessOrEqual = 14
};

bool isMachineWidth(uint32_t bits) { return bits >= 8 && std::has_single_bit(bits); }

class IntegerCode {
public:
  IntegerCode(Assembler &assembler, ValueCache &cache, const Op &op) : a_(assembler), cache_(cache), op_(op) {}

  bool compile() {
    if (isIntegerComparison(op_))
      return fromCondition(compare());
    switch (op_.opcode) {
    case Opcode::Resize:
    case Opcode::SignExtend:
      return resize();
    case Opcode::Add:
    case Opcode::Subtract:
    case Opcode::And:
    case Opcode::Or:
    case Opcode::Xor:
    case Opcode::Multiply:
      return arithmetic();
    case Opcode::AddScaled:
      return addScaled();
    case Opcode::ShiftLeft:
    case Opcode::ShiftRight:
    case Opcode::ShiftRightSigned:
      return shift();
    case Opcode::Divide:
    case Opcode::Remainder:
    case Opcode::DivideSigned:
    case Opcode::RemainderSigned:
      return divide();
    case Opcode::Min:
    case Opcode::MinSigned:
    case Opcode::Max:
    case Opcode::MaxSigned:
    case Opcode::SubtractSaturated:
      return extreme();
    case Opcode::Abs:
      return absolute();
    case Opcode::FunnelLeft:
    case Opcode::FunnelRight:
      return funnel();
    case Opcode::ByteSwap:
    case Opcode::PopCount:
    case Opcode::LeadingZeros:
    case Opcode::TrailingZeros:
      return onBits();
    case Opcode::AddOverflows:
    case Opcode::AddOverflowsSigned:
    case Opcode::SubtractOverflowsSigned:
    case Opcode::MultiplyOverflows:
    case Opcode::MultiplyOverflowsSigned:
      return overflows();
    default:
      return false;
    }
  }

  Condition compare() {
    const bool isSigned = op_.opcode == Opcode::LessSigned || op_.opcode == Opcode::LessOrEqualSigned;
    compareOperands(isSigned);
    constexpr std::array kConditions{Condition::Equal, Condition::NotEqual,     Condition::Below,
                                     Condition::Less,  Condition::BelowOrEqual, Condition::LessOrEqual};
    return kConditions[static_cast<size_t>(op_.opcode) - static_cast<size_t>(Opcode::Equal)];
  }

private:
  Reg64 operand(unsigned index) { return cache_.word(op_.operands[index]); }

  /// As the sign-extended immediate that acts like it in the operation's width, if there is one.
  std::optional<int32_t> immediate(unsigned index) const {
    if (!op_.operands[index].isConstant())
      return std::nullopt;
    const int64_t value = signExtended(op_.function->constants[op_.operands[index].index()], op_.fromBits);
    return value == static_cast<int32_t>(value) ? std::optional<int32_t>(value) : std::nullopt;
  }

  Xbyak::Reg sized(const Reg64 &reg) const { return reg.changeBit(op_.fromBits <= 32 ? 32 : 64); }

  bool finish(const Reg64 &result, bool isClean = false) {
    const uint32_t bits = isClean ? 64 : op_.bits;
    if (bits == 32) {
      a_.mov(result.cvt32(), result.cvt32());
    } else if (bits < 32) {
      a_.and_(result.cvt32(), lowBits<uint32_t>(bits));
    } else if (bits < 64) {
      a_.shl(result, 64 - op_.bits);
      a_.shr(result, 64 - op_.bits);
    }
    cache_.define(op_.result, result);
    return true;
  }

  void signExtend(const Reg64 &to, const Reg64 &from) {
    if (op_.fromBits == 32) {
      a_.movsxd(to, from.cvt32());
    } else if (op_.fromBits == 8 || op_.fromBits == 16) {
      a_.movsx(to, from.changeBit(op_.fromBits));
    } else {
      a_.mov(to, from);
      if (op_.fromBits < 64) {
        a_.shl(to, 64 - op_.fromBits);
        a_.sar(to, 64 - op_.fromBits);
      }
    }
  }

  void compareOperands(bool isSigned) {
    const Reg64 left = operand(0);
    const auto constant = immediate(1);
    if (isMachineWidth(op_.fromBits) && constant && op_.fromBits >= 32) {
      a_.cmp(sized(left), *constant);
    } else if (constant && !isSigned && op_.fromBits < 32) {
      a_.cmp(left, *constant & lowBits<uint32_t>(op_.fromBits));
    } else if (isMachineWidth(op_.fromBits) || !isSigned) {
      const int bits = isSigned ? op_.fromBits : 64;
      a_.cmp(left.changeBit(bits), operand(1).changeBit(bits));
    } else {
      signExtend(rax, left);
      signExtend(rcx, operand(1));
      a_.cmp(rax, rcx);
    }
  }

  bool fromCondition(Condition condition) {
    const Reg64 result = cache_.freeWord();
    a_.db(0xc0900f | static_cast<uint64_t>(condition) << 8, 3); // setcc al
    a_.movzx(result.cvt32(), al);
    return finish(result, true);
  }

  bool resize() {
    const Reg64 from = operand(0);
    const Reg64 result = cache_.freeWord();
    if (op_.opcode == Opcode::SignExtend) {
      signExtend(result, from);
      return finish(result);
    }
    const int bits = op_.bits == 32 ? 32 : 64;
    a_.mov(result.changeBit(bits), from.changeBit(bits));
    return finish(result, op_.bits >= op_.fromBits || op_.bits == 32);
  }

  template <class Right>
  void combine(const Xbyak::Reg &result, const Right &right) {
    switch (op_.opcode) {
    case Opcode::Add:
      return a_.add(result, right);
    case Opcode::Subtract:
      return a_.sub(result, right);
    case Opcode::And:
      return a_.and_(result, right);
    case Opcode::Or:
      return a_.or_(result, right);
    case Opcode::Xor:
      return a_.xor_(result, right);
    default:
      if constexpr (std::is_integral_v<Right>)
        return a_.imul(result, result, right);
      else
        return a_.imul(result, right);
    }
  }

  bool arithmetic() {
    const Reg64 left = operand(0);
    const auto constant = immediate(1);
    const Reg64 right = constant ? left : operand(1);
    const Reg64 result = cache_.freeWord();
    if (op_.opcode == Opcode::Add) {
      a_.lea(sized(result), constant ? ptr[left + *constant] : ptr[left + right]);
    } else {
      a_.mov(result, left);
      if (constant)
        combine(sized(result), *constant);
      else
        combine(sized(result), sized(right));
    }
    return finish(result, op_.bits == 32 || op_.opcode == Opcode::And);
  }

  bool addScaled() {
    const Reg64 base = operand(0);
    const Reg64 index = operand(1);
    const Reg64 result = cache_.freeWord();
    if (op_.immediate > 0 && op_.immediate <= 8 && std::has_single_bit(static_cast<uint32_t>(op_.immediate))) {
      a_.lea(result, ptr[base + index * op_.immediate]);
    } else {
      a_.imul(result, index, op_.immediate);
      a_.add(result, base);
    }
    return finish(result);
  }

  bool shift() {
    Reg64 value = operand(0);
    if (const auto amount = immediate(1); amount && op_.bits >= 32 && isMachineWidth(op_.bits)) {
      const Reg64 result = cache_.freeWord();
      a_.mov(sized(result), sized(value));
      if (op_.opcode == Opcode::ShiftLeft)
        a_.shl(sized(result), *amount & 63);
      else
        op_.opcode == Opcode::ShiftRight ? a_.shr(sized(result), *amount & 63) : a_.sar(sized(result), *amount & 63);
      return finish(result, true);
    }
    const Reg64 amount = operand(1);
    const Reg64 result = cache_.freeWord();
    if (op_.opcode == Opcode::ShiftLeft) {
      a_.shlx(result, value, amount);
    } else if (op_.opcode == Opcode::ShiftRight) {
      a_.shrx(result, value, amount);
    } else {
      if (op_.bits < 64)
        signExtend(rax, std::exchange(value, rax));
      a_.sarx(result, value, amount);
    }
    return finish(result, op_.opcode == Opcode::ShiftRight);
  }

  /// The processor would trap on zero, and on the most negative number by minus one.
  bool divide() {
    const bool isSigned = op_.opcode == Opcode::DivideSigned || op_.opcode == Opcode::RemainderSigned;
    const bool wantsQuotient = op_.opcode == Opcode::Divide || op_.opcode == Opcode::DivideSigned;
    const Reg64 dividend = operand(0);
    const Reg64 divisor = operand(1);
    const Reg64 result = cache_.freeWord();
    Xbyak::Label done;
    if (isSigned) {
      signExtend(rax, dividend);
      signExtend(rcx, divisor);
    } else {
      a_.mov(rax, dividend);
      a_.mov(rcx, divisor);
    }
    a_.mov(result, wantsQuotient ? rcx : rax);
    a_.test(rcx, rcx);
    a_.jz(done);
    a_.xor_(edx, edx);
    if (isSigned) {
      a_.imul(result, rax, wantsQuotient ? -1 : 0);
      a_.cmp(rcx, -1);
      a_.je(done);
      a_.cqo();
      a_.idiv(rcx);
    } else {
      a_.div(rcx);
    }
    a_.mov(result, wantsQuotient ? rax : rdx);
    a_.L(done);
    return finish(result, !isSigned);
  }

  bool extreme() {
    const Reg64 left = operand(0);
    const Reg64 right = operand(1);
    compareOperands(op_.opcode == Opcode::MinSigned || op_.opcode == Opcode::MaxSigned);
    const Reg64 result = cache_.freeWord();
    a_.mov(result, left);
    if (op_.opcode == Opcode::Min)
      a_.cmova(result, right);
    else if (op_.opcode == Opcode::MinSigned)
      a_.cmovg(result, right);
    else if (op_.opcode == Opcode::MaxSigned)
      a_.cmovl(result, right);
    else
      a_.cmovb(result, right);
    if (op_.opcode == Opcode::SubtractSaturated)
      a_.sub(result, right);
    return finish(result, true);
  }

  bool absolute() {
    signExtend(rax, operand(0));
    const Reg64 result = cache_.freeWord();
    a_.mov(result, rax);
    a_.neg(result);
    a_.cmovs(result, rax);
    return finish(result);
  }

  bool funnel() {
    if (op_.bits != 32 && op_.bits != 64)
      return false;
    const bool left = op_.opcode == Opcode::FunnelLeft;
    a_.mov(rcx, operand(2));
    const Reg64 kept = operand(left ? 0 : 1);
    const Reg64 shiftedIn = operand(left ? 1 : 0);
    const Reg64 result = cache_.freeWord();
    a_.mov(result, kept);
    if (op_.operands[0] == op_.operands[1] && left)
      a_.rol(sized(result), cl);
    else if (left)
      a_.shld(sized(result), sized(shiftedIn), cl);
    else
      a_.shrd(sized(result), sized(shiftedIn), cl);
    return finish(result, true);
  }

  bool onBits() {
    const Reg64 value = operand(0);
    const Reg64 result = cache_.freeWord();
    const int spare = 64 - op_.bits;
    if (op_.opcode == Opcode::PopCount) {
      a_.popcnt(result, value);
    } else if (op_.opcode == Opcode::LeadingZeros) {
      a_.lzcnt(result, value);
      a_.sub(result, spare);
    } else if (op_.opcode == Opcode::TrailingZeros) {
      a_.mov(result, ~lowBits<uint64_t>(op_.bits));
      a_.or_(result, value);
      a_.tzcnt(result, result);
    } else {
      a_.mov(result, value);
      a_.bswap(result);
      a_.shr(result, spare);
    }
    return finish(result, true);
  }

  bool overflows() {
    if (op_.fromBits != 32 && op_.fromBits != 64)
      return false;
    a_.mov(rax, operand(0));
    const Xbyak::Reg right = sized(operand(1));
    if (op_.opcode == Opcode::MultiplyOverflows)
      a_.mul(right);
    else if (op_.opcode == Opcode::MultiplyOverflowsSigned)
      a_.imul(sized(rax), right);
    else if (op_.opcode == Opcode::SubtractOverflowsSigned)
      a_.sub(sized(rax), right);
    else
      a_.add(sized(rax), right);
    return fromCondition(op_.opcode == Opcode::AddOverflows ? Condition::Below : Condition::Overflow);
  }

  Assembler &a_;
  ValueCache &cache_;
  const Op &op_;
};

} // namespace

bool compileInteger(Assembler &assembler, ValueCache &cache, const Op &op) {
  return op.lanes == 1 && std::max(op.bits, op.fromBits) <= 64 && IntegerCode(assembler, cache, op).compile();
}

void compileComparison(Assembler &assembler, ValueCache &cache, const Op &op) {
  IntegerCode(assembler, cache, op).compare();
}

} // namespace memreel::replay::x86
