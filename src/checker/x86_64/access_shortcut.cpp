#include "checker/x86_64/access_shortcut.h"

#include "checker/shadow_memory.h"

namespace memreel::checker::x86 {
namespace {

using namespace Xbyak::util;
using format::Opcode;
using replay::Op;
using Xbyak::Label;
using Xbyak::RegExp;

constexpr size_t kWordBytes = sizeof(ShadowMemory::Word);
constexpr size_t kUndefined = offsetof(Shadow, undefined);
constexpr size_t kTag = offsetof(Shadow, tag);
constexpr size_t kValue = sizeof(Shadow);

// The top four bits of a tag tell its kinds apart.
constexpr unsigned kKindShift = 60;
constexpr uint32_t kFreedKind = origin::kFreed >> kKindShift;
constexpr uint32_t kFirstStackKind = pointer_tag::make(Region::Stack, 0, 0, 0) >> kKindShift;

bool isWithinField(const format::Hint &hint) {
  return hint.kind == format::HintKind::IndexesField && hint.b <= INT32_MAX / 2 && hint.c <= INT32_MAX;
}

} // namespace

bool AccessShortcut::covers(const CheckedFunction &code, const Op &op) {
  const std::span<const format::Hint> hints = code.hintsOf(op);
  const uint32_t base = op.operands[0].index();
  const bool overwritesBase = op.opcode == Opcode::Load && op.size > 8 && !op.operands[0].isConstant() &&
                              base - op.result < format::wordsFor(op.size);
  if (op.operands[1])
    return code.variableOf(op) != CheckedFunction::kNone && hints.empty();
  return !overwritesBase && (hints.empty() || (hints.size() == 1 && isWithinField(hints.front())));
}

void AccessShortcut::emit(const AccessRoutines &routines) {
  if (!op_.operands[0].isConstant())
    base_ = site_.cache.word(op_.operands[0]);
  if (op_.opcode == Opcode::Store)
    word_ = site_.cache.freeWord();
  otherwise_ = &site_.otherwise();
  op_.operands[1] ? findInFrame(routines) : judge(routines);
  if (op_.opcode == Opcode::Load)
    return op_.size < 8 ? loadBytes() : loadWords();
  a_.mov(word_, rdx);
  if (op_.size < 8)
    return storeBytes();
  for (uint32_t index = 0; index < op_.size / 8; ++index)
    storeWord(index);
}

/// Into rax.
void AccessShortcut::loadAddress() {
  if (op_.operands[0].isConstant())
    a_.mov(rax, code_.function.constants[op_.operands[0].index()] + op_.offset);
  else
    a_.lea(rax, ptr[base_ + op_.offset]);
}

void AccessShortcut::judge(const AccessRoutines &routines) {
  if (op_.operands[0].isConstant()) {
    a_.mov(rdx, code_.constantShadows[op_.operands[0].index()].tag);
  } else {
    findShadows();
    a_.mov(rdx, qword[shadowOf(op_.operands[0].index()) + kTag]);
  }
  loadAddress();
  a_.call(routines.judging(op_.size));
  a_.jc(*otherwise_);
  for (const format::Hint &field : code_.hintsOf(op_)) {
    a_.push(rdx);
    a_.mov(rdx, coreWord(kJudgedWord));
    a_.mov(rdx, qword[rdx + offsetof(TrackedObject, start)]);
    a_.neg(rdx);
    a_.lea(rdx, ptr[rdx + rax - static_cast<int32_t>(field.b)]);
    a_.cmp(rdx, field.c);
    a_.pop(rdx);
    a_.jae(*otherwise_);
  }
}

void AccessShortcut::findInFrame(const AccessRoutines &routines) {
  Label &found = site_.newLabel();
  loadAddress();
  if (op_.size > 1) {
    a_.test(al, std::min(op_.size, 8U) - 1);
    a_.jnz(*otherwise_);
  }
  a_.cmp(coreWord(kFrameWord), 0);
  a_.je(site_.rarely([&a = a_, find = routines.finding(op_.size), &otherwise = *otherwise_, &found] {
    a.call(find);
    a.jc(otherwise);
    a.jmp(found);
  }));
  if (op_.size < 8) {
    a_.mov(rdx, rax);
    a_.and_(rdx, -8);
  }
  a_.lea(rdx, ptr[op_.size < 8 ? rdx + rdx * 2 : rax + rax * 2]);
  a_.add(rdx, coreWord(kFrameWord));
  a_.L(found);
}

void AccessShortcut::loadWords() {
  for (uint32_t index = 0; index < op_.size / 8; ++index) {
    const RegExp word = rdx + kWordBytes * index;
    a_.mov(rax, qword[site_.place + size_t{8} * index]);
    a_.xor_(rax, qword[word + kValue]);
    a_.or_(rax, qword[word + kUndefined]);
    a_.jnz(*otherwise_);
    a_.vmovups(xmm0, ptr[word]);
    a_.mov(rax, coreWord(kShadowsWord));
    a_.vmovups(ptr[rax + sizeof(Shadow) * (op_.result + index)], xmm0);
  }
}

Xbyak::Address AccessShortcut::sized(const RegExp &place) const {
  return op_.size == 1 ? byte[place] : op_.size == 2 ? word[place] : dword[place];
}

void AccessShortcut::loadBytes() {
  a_.and_(eax, 7);
  a_.cmp(sized(rdx + rax + kUndefined), 0);
  a_.jne(*otherwise_);
  findShadows();
  a_.vpxor(xmm0, xmm0, xmm0);
  a_.vmovups(ptr[shadowOf(op_.result)], xmm0);
}

void AccessShortcut::storeWord(uint32_t index) {
  const RegExp word = word_ + kWordBytes * index;
  const format::Operand stored = op_.operands[3].word(index);
  Label &otherwise = *otherwise_;
  findShadows();
  a_.vmovups(xmm0, shadowOf(stored));
  if (!isPlainConstant(stored)) {
    // What goes into an exposed object has to be exposed too, unless it already is.
    Label &back = site_.newLabel();
    a_.vptest(xmm0, undefinedBits());
    a_.jnz(otherwise);
    if (op_.operands[1])
      findVariable(rdx, code_.variableOf(op_));
    else
      a_.mov(rdx, coreWord(kJudgedWord));
    a_.cmp(byte[rdx + offsetof(TrackedObject, exposure)], 0);
    a_.jne(site_.rarely([&a = a_, &otherwise, &back] {
      a.vpextrq(rax, xmm0, 1);
      findObject(a, rax);
      a.movzx(eax, byte[rax + offsetof(TrackedObject, exposure)]);
      a.not_(eax);
      a.test(byte[rdx + offsetof(TrackedObject, exposure)], al);
      a.jnz(otherwise);
      a.jmp(back);
    }));
    a_.L(back);
  }
  Label &replace = site_.newLabel();
  a_.mov(rax, qword[word + kTag]);
  a_.rorx(rdx, rax, kKindShift);
  a_.and_(edx, 15);
  a_.sub(edx, kFreedKind);
  a_.cmp(edx, kFirstStackKind - kFreedKind);
  a_.jb(site_.rarely([&a = a_, &otherwise, &replace] {
    // The word is freed, or holds a pointer to a block, which may be the last.
    a.test(edx, edx);
    a.jz(otherwise);
    a.vpextrq(rdx, xmm0, 1);
    a.cmp(rax, rdx);
    a.je(replace);
    a.mov(edx, eax);
    findObject(a, rdx);
    a.cmp(rax, qword[rdx + offsetof(TrackedObject, tag)]);
    a.jne(replace);
    a.mov(rax, replay::x86::kOut);
    a.shr(rax, std::countr_zero(sizeof(replay::Record)));
    a.add(rax, coreWord(kPositionWord));
    a.mov(qword[rdx + offsetof(TrackedObject, lastLoss)], rax);
    a.jmp(replace);
  }));
  a_.L(replace);
  a_.vmovups(ptr[word], xmm0);
  a_.mov(rax, qword[site_.place + size_t{8} * index]);
  a_.mov(qword[word + kValue], rax);
}

void AccessShortcut::storeBytes() {
  if (!isPlainConstant(op_.operands[3])) {
    findShadows();
    a_.vmovups(xmm0, shadowOf(op_.operands[3]));
    a_.vptest(xmm0, allButMixedPointers());
    a_.jnz(*otherwise_);
  }
  a_.and_(eax, 7);
  const RegExp inWord = word_ + rax;
  Label &back = site_.newLabel();
  a_.cmp(qword[word_ + kTag], 0);
  a_.jne(site_.rarely([&a = a_, &otherwise = *otherwise_, &back, word = word_, bytes = sized(inWord + kUndefined)] {
    a.mov(rdx, qword[word + kTag]);
    a.shr(rdx, kKindShift);
    a.cmp(edx, kFreedKind);
    a.jae(otherwise);
    a.mov(bytes, 0);
    a.cmp(qword[word + kUndefined], 0);
    a.jne(back);
    a.mov(qword[word + kTag], 0);
    a.jmp(back);
  }));
  a_.L(back);
  a_.mov(rdx.changeBit(8 * op_.size), sized(site_.place));
  a_.mov(sized(inWord + kValue), rdx.changeBit(8 * op_.size));
}

} // namespace memreel::checker::x86
