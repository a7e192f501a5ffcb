// Runs a function's operations together with their shadows, in place of the machine's interpreter and as compiled code
// would: up to a call, a range, or a tick for which the log has an event.
#include "errors/memory/thread_checker.h"
#include "replay/lane_rules.h"

namespace memreel::errors {
namespace {

using format::Opcode;
using format::Operand;
using replay::Op;

constexpr uint8_t handlerOf(Handler handler) { return static_cast<uint8_t>(handler); }
constexpr uint8_t handlerOf(Opcode opcode) { return handlerOf(Handler::Scalar) + static_cast<uint8_t>(opcode); }

uint64_t readBytes(const uint8_t *place, uint32_t size) {
  uint64_t word = 0;
  std::memcpy(&word, place, sizeof word); // the mirror has room beyond any access
  return word & lowBytes(size);
}

void writeBytes(uint8_t *place, const uint64_t *words, uint32_t size) {
  if (size == 8)
    std::memcpy(place, words, 8);
  else if (size == 4)
    std::memcpy(place, words, 4);
  else if (size == 1)
    std::memcpy(place, words, 1);
  else
    std::memcpy(place, words, size);
}

} // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the macro is a case
const Op *ThreadChecker::runAhead(replay::Core &core, const Op &first) {
  const CheckedFunction &code = *stack_.top().code;
  const Operands operands = operandsOf(core.registers);
  uint64_t *const registers = core.registers;
  Shadow *const shadows = operands.shadows;
  // By an operand's kind. One that is absent reads the frame's register, whose shadow is plain.
  const std::array<const uint64_t *, 3> valueBases{registers, registers, operands.constants};
  const std::array<const Shadow *, 3> shadowBases{shadows, shadows, operands.constantShadows};
  const auto valueOf = [&](Operand operand) -> const uint64_t & { return valueBases[operand.kind()][operand.index()]; };
  const auto shadowOf = [&](Operand operand) -> const Shadow & { return shadowBases[operand.kind()][operand.index()]; };
  uint8_t *const mirror = core.mirror + format::kMirrorOrigin;
  const uint64_t mirrorMask = code.function.mirrorMask;
  const CheckedOp *const ops = code.ops.data();
  const Op *const originals = code.function.ops.data();

  for (size_t index = code.indexOf(first);; ++index) {
  jumped:
    const CheckedOp &op = ops[index];
    const Op &original = originals[index];
    uint8_t handler = handlerOf(op.handler);
    uint8_t verdict = 0;
  dispatch:
    switch (handler) {
    case handlerOf(Handler::Stop):
      return &original;
    case handlerOf(Handler::Hinted):
      if (op.unhinted == Handler::Stop || (original.opcode >= Opcode::Load && core.out >= core.limit))
        return &original;
      applyHints(original, operands);
      handler = handlerOf(op.unhinted);
      goto dispatch;

    case handlerOf(Handler::Move):
      shadows[op.result] = shadowOf(op.a);
      registers[op.result] = valueOf(op.a);
      continue;
    case handlerOf(Handler::Choose): {
      const Operand condition = Operand::decode(op.target);
      if (shadowOf(condition).undefined != 0)
        break;
      const Operand chosen = valueOf(condition) != 0 ? op.a : op.b;
      shadows[op.result] = shadowOf(chosen);
      registers[op.result] = valueOf(chosen);
      continue;
    }
    case handlerOf(Handler::Displace):
      if (shadowOf(op.a).undefined != 0)
        break;
      shadows[op.result] = shadowOf(op.a);
      registers[op.result] = valueOf(op.a) + valueOf(op.b);
      continue;
    case handlerOf(Handler::AddScaled): {
      if ((shadowOf(op.a).undefined | shadowOf(op.b).undefined) != 0)
        break;
      const uint64_t sum = valueOf(op.a) + valueOf(op.b) * static_cast<uint64_t>(int64_t{op.offset});
      shadows[op.result] = {0, tagAfterIndexing(shadowOf(op.a).tag, shadowOf(op.b).tag, sum, process_.objects)};
      registers[op.result] = sum;
      continue;
    }
    case handlerOf(Handler::TakeAddress):
      shadows[op.result] = {0, stack_.tagOf(op.target)};
      registers[op.result] = registers[0] + valueOf(op.b);
      continue;

      // A word with uninitialised bits has a tag too, so two tags of zero mean that both words are plain.
#define MEMREEL_SCALAR(opcode, needsNoRule)                                                                            \
  case handlerOf(Opcode::opcode):                                                                                      \
    if (!(needsNoRule))                                                                                                \
      break;                                                                                                           \
    shadows[op.result] = {};                                                                                           \
    registers[op.result] = replay::rules::apply<uint64_t>(Opcode::opcode, original, valueOf(op.a), valueOf(op.b), 0) & \
                           ~0ULL >> (64 - original.bits);                                                              \
    continue;
#define MEMREEL_ARITHMETIC(opcode) MEMREEL_SCALAR(opcode, (shadowOf(op.a).tag | shadowOf(op.b).tag) == 0)
#define MEMREEL_COMPARISON(opcode) MEMREEL_SCALAR(opcode, (shadowOf(op.a).undefined | shadowOf(op.b).undefined) == 0)
      MEMREEL_ARITHMETIC(Resize)
      MEMREEL_ARITHMETIC(SignExtend)
      MEMREEL_ARITHMETIC(Abs)
      MEMREEL_ARITHMETIC(ByteSwap)
      MEMREEL_ARITHMETIC(FloatResize)
      MEMREEL_ARITHMETIC(SignedToFloat)
      MEMREEL_ARITHMETIC(UnsignedToFloat)
      MEMREEL_ARITHMETIC(Add)
      MEMREEL_SCALAR(Subtract, shadowOf(op.a).tag == shadowOf(op.b).tag && shadowOf(op.a).undefined == 0 &&
                                   shadowOf(op.a).tag != kMixedPointers)
      MEMREEL_ARITHMETIC(Multiply)
      MEMREEL_ARITHMETIC(And)
      MEMREEL_ARITHMETIC(Or)
      MEMREEL_ARITHMETIC(Xor)
      MEMREEL_ARITHMETIC(ShiftLeft)
      MEMREEL_ARITHMETIC(ShiftRight)
      MEMREEL_ARITHMETIC(ShiftRightSigned)
      MEMREEL_ARITHMETIC(Divide)
      MEMREEL_ARITHMETIC(DivideSigned)
      MEMREEL_ARITHMETIC(Remainder)
      MEMREEL_ARITHMETIC(RemainderSigned)
      MEMREEL_ARITHMETIC(Min)
      MEMREEL_ARITHMETIC(MinSigned)
      MEMREEL_ARITHMETIC(Max)
      MEMREEL_ARITHMETIC(MaxSigned)
      MEMREEL_ARITHMETIC(FloatAdd)
      MEMREEL_ARITHMETIC(FloatSubtract)
      MEMREEL_ARITHMETIC(FloatMultiply)
      MEMREEL_ARITHMETIC(FloatDivide)
      MEMREEL_COMPARISON(FloatCompare)
      MEMREEL_COMPARISON(Equal)
      MEMREEL_COMPARISON(NotEqual)
      MEMREEL_COMPARISON(Less)
      MEMREEL_COMPARISON(LessSigned)
      MEMREEL_COMPARISON(LessOrEqual)
      MEMREEL_COMPARISON(LessOrEqualSigned)
#undef MEMREEL_COMPARISON
#undef MEMREEL_ARITHMETIC
#undef MEMREEL_SCALAR

    case handlerOf(Handler::Jump):
      index = op.target;
      goto jumped;
    case handlerOf(Handler::Branch):
      if (shadowOf(op.a).undefined != 0) [[unlikely]]
        decide(original, operands);
      if (valueOf(op.a) == 0)
        continue;
      index = op.target;
      goto jumped;
    case handlerOf(Handler::Switch):
      if (shadowOf(op.a).undefined != 0) [[unlikely]]
        decide(original, operands);
      index = replay::switchTarget(original, valueOf(op.a)) - originals;
      goto jumped;
    case handlerOf(Handler::Idle):
      if (core.out >= core.limit)
        return &original;
      ++core.out;
      continue;

    case handlerOf(Handler::Load):
    case handlerOf(Handler::LoadLocal): {
      if (core.out >= core.limit)
        return &original;
      const uint64_t address = valueOf(op.a) + op.offset;
      const uint8_t *place = mirror + (valueOf(op.a) & mirrorMask) + op.offset;
      if (handler == handlerOf(Handler::Load))
        verdict = judge(original, shadowOf(op.a), {address, op.size, false});
      if (op.size <= 8) [[likely]] {
        const uint64_t value = readBytes(place, op.size);
        shadows[op.result] = loadShadow(original, address, op.size, value, verdict);
        registers[op.result] = value;
      } else {
        for (uint32_t done = 0; done < op.size; done += 8)
          registers[op.result + done / 8] = readBytes(place + done, std::min<uint32_t>(op.size - done, 8));
        loadShadows(original, address, registers + op.result, shadows + op.result, verdict);
      }
      ++core.out;
      continue;
    }
    case handlerOf(Handler::Store):
    case handlerOf(Handler::StoreLocal): {
      if (core.out >= core.limit)
        return &original;
      const uint64_t address = valueOf(op.a) + op.offset;
      verdict = handler == handlerOf(Handler::Store) ? judge(original, shadowOf(op.a), {address, op.size, true})
                                                     : process_.objects[stack_.variableSlots()[op.target]].exposure;
      writeBytes(mirror + (valueOf(op.a) & mirrorMask) + op.offset, &valueOf(op.b), op.size);
      if (op.size <= 8) [[likely]]
        storeShadow(original, address, op.size, {valueOf(op.b), shadowOf(op.b)}, verdict);
      else
        storeShadows(original, address, operands, verdict);
      ++core.out;
      continue;
    }
    default:
      break;
    }
    propagate(original, operands, process_.objects);
    replay::evaluate(original, registers);
  }
}
// NOLINTEND(bugprone-macro-parentheses)

} // namespace memreel::errors
