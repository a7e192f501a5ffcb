#include "checker/x86_64/register_shortcut.h"

#include "replay/recipe_check.h"

namespace memreel::checker::x86 {
namespace {

using namespace Xbyak::util;
using format::Opcode;
using format::Operand;
using replay::Op;
using Xbyak::Label;

constexpr uint32_t kMaxWords = 8;
constexpr unsigned kInputs = 3;

bool isScalar(const Op &op) {
  return format::isLanewise(op.opcode) && op.lanes == 1 && std::max(op.bits, op.fromBits) <= 64;
}

} // namespace

bool RegisterShortcut::covers(const Op &op) {
  if (op.opcode == Opcode::Tick)
    return op.site->note == format::Note::None || op.site->note == format::Note::Prefetch;
  if (op.opcode == Opcode::Predict)
    return (op.flags & format::kReloads) ||
           (!op.site->givesFrame && op.site->logs != replay::LogCause::ThreadLocalAddress &&
            op.site->logs != replay::LogCause::StackAddress);
  for (unsigned input = 0; input < kInputs; ++input)
    if (op.operands[input] && replay::wordsRead(op, input) > kMaxWords)
      return false;
  return replay::wordsWritten(op) <= kMaxWords;
}

void RegisterShortcut::emit() {
  const bool isOnWord = isScalar(op_) && op_.bits == 64;
  if (op_.opcode == Opcode::Predict && !(op_.flags & format::kReloads)) {
    findShadows();
    clearResult(format::wordsFor(op_.size));
  } else if (op_.opcode == Opcode::Branch || op_.opcode == Opcode::Switch) {
    findShadows();
    requireInitialised(op_.operands[0], site_.otherwise());
  } else if (op_.opcode >= Opcode::Load) {
    return;
  } else if (const uint32_t variable = code_.variableOf(op_); variable != CheckedFunction::kNone) {
    takeAddress(variable);
  } else if (op_.opcode == Opcode::Move) {
    move();
  } else if (op_.opcode == Opcode::Choose && op_.size == 1) {
    choose();
  } else if (isOnWord &&
             (op_.opcode == Opcode::AddScaled || (op_.opcode == Opcode::Add && isPlainConstant(op_.operands[1])))) {
    displace();
  } else {
    compute();
  }
}

void RegisterShortcut::clearResult(uint32_t words) {
  a_.vpxor(xmm0, xmm0, xmm0);
  for (uint32_t word = 0; word < words; ++word)
    a_.vmovups(ptr[shadowOf(op_.result + word)], xmm0);
}

void RegisterShortcut::requireInitialised(Operand operand, Label &otherwise) {
  if (operand.isConstant())
    return;
  a_.cmp(qword[shadowOf(operand.index()) + offsetof(Shadow, undefined)], 0);
  a_.jne(otherwise);
}

/// Only the first time that a call takes a variable's address does it need a new object.
void RegisterShortcut::takeAddress(uint32_t variable) {
  findVariable(rax, variable);
  a_.cmp(qword[rax + offsetof(TrackedObject, tag)], TrackedObject::kEnded);
  a_.je(site_.otherwise());
  a_.vmovq(xmm0, qword[rax + offsetof(TrackedObject, tag)]);
  a_.vpslldq(xmm0, xmm0, offsetof(Shadow, tag));
  findShadows();
  a_.vmovups(ptr[shadowOf(op_.result)], xmm0);
}

void RegisterShortcut::move() {
  findShadows();
  if (op_.immediate == format::kFreezes) {
    Label &otherwise = site_.otherwise();
    for (uint32_t word = 0; word < op_.size; ++word)
      requireInitialised(op_.operands[0].word(word), otherwise);
  }
  for (uint32_t word = 0; word < op_.size; ++word) {
    a_.vmovups(xmm0, shadowOf(op_.operands[0].word(word)));
    a_.vmovups(ptr[shadowOf(op_.result + word)], xmm0);
  }
}

void RegisterShortcut::choose() {
  const Xbyak::Reg64 condition = site_.cache.word(op_.operands[2]);
  const Xbyak::Reg64 ifSet = site_.cache.freeWord();
  findShadows();
  requireInitialised(op_.operands[2], site_.otherwise());
  a_.lea(ifSet, shadowOf(op_.operands[0]));
  a_.lea(rax, shadowOf(op_.operands[1]));
  a_.test(condition, condition);
  a_.cmovnz(rax, ifSet);
  a_.vmovups(xmm0, ptr[rax]);
  a_.vmovups(ptr[shadowOf(op_.result)], xmm0);
}

/// A pointer plus a plain number keeps its provenance.
void RegisterShortcut::displace() {
  Label &otherwise = site_.otherwise();
  findShadows();
  requireInitialised(op_.operands[0], otherwise);
  if (!isPlainConstant(op_.operands[1])) {
    a_.vmovups(xmm0, shadowOf(op_.operands[1]));
    a_.vptest(xmm0, xmm0);
    a_.jnz(otherwise);
  }
  a_.vmovups(xmm0, shadowOf(op_.operands[0]));
  a_.vmovups(ptr[shadowOf(op_.result)], xmm0);
}

/// Leaves the bitwise or of the inputs' shadows in xmm0. Returns false, with no code, if they are all plain constants.
bool RegisterShortcut::uniteInputs() {
  bool hasAny = false;
  for (unsigned input = 0; input < kInputs; ++input) {
    for (uint32_t word = 0; op_.operands[input] && word < replay::wordsRead(op_, input); ++word) {
      const Operand operand = op_.operands[input].word(word);
      if (isPlainConstant(operand))
        continue;
      std::exchange(hasAny, true) ? a_.vpor(xmm0, xmm0, shadowOf(operand)) : a_.vmovups(xmm0, shadowOf(operand));
    }
  }
  return hasAny;
}

void RegisterShortcut::compute() {
  findShadows();
  if (!uniteInputs())
    return clearResult(replay::wordsWritten(op_));
  Label &otherwise = site_.otherwise();
  if (isScalar(op_) && op_.bits == 1) {
    a_.vptest(xmm0, undefinedBits());
    a_.jnz(otherwise);
    return clearResult(site_.feedsBranch ? 0 : 1);
  }
  const bool passesMixedPointers = isScalar(op_) && op_.opcode != Opcode::Select;
  passesMixedPointers ? a_.vptest(xmm0, allButMixedPointers()) : a_.vptest(xmm0, xmm0);
  if (op_.opcode == Opcode::Subtract && isScalar(op_) && op_.bits == 64 && !op_.operands[0].isConstant() &&
      !op_.operands[1].isConstant()) {
    // The distance between two pointers into one object is a plain number.
    Label &back = site_.newLabel();
    a_.jnz(site_.rarely([&a = a_, &op = op_, &otherwise, &back] {
      a.mov(rax, qword[shadowOf(op.operands[0].index()) + offsetof(Shadow, tag)]);
      a.cmp(rax, qword[shadowOf(op.operands[1].index()) + offsetof(Shadow, tag)]);
      a.jne(otherwise);
      a.shr(rax, pointer_tag::kRegionShift);
      a.jz(otherwise);
      a.vpxor(xmm0, xmm0, xmm0);
      a.jmp(back);
    }));
    a_.L(back);
  } else {
    a_.jnz(otherwise);
  }
  for (uint32_t word = 0; word < replay::wordsWritten(op_); ++word)
    a_.vmovups(ptr[shadowOf(op_.result + word)], xmm0);
}

} // namespace memreel::checker::x86
