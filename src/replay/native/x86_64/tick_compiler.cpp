// The operations that take a tick. Each first makes sure that it can finish, and only then changes anything.
#include "replay/native/x86_64/function_compiler.h"

namespace memreel::replay::x86 {
namespace {

using namespace Xbyak::util;
using format::Opcode;
using format::Operand;
using Xbyak::Label;
using Xbyak::Reg64;
using Xbyak::RegExp;

constexpr uint32_t kMaxPassedWords = 32;
constexpr size_t kJumpBytes = 6; // of a conditional jump to a label that lies ahead

bool isCompiledSize(uint32_t size) {
  return size <= 8 ? std::has_single_bit(size) : size % 8 == 0 && size <= kUncheckedValueBytes;
}

Xbyak::Address recordField(size_t offset) { return qword[kOut + offset]; }

size_t pointerBytes(const Op &call) { return call.site->callee ? call.site->callee->pointers.size() * 8 : 0; }
bool hasWidePointers(const Op &call) { return pointerBytes(call) > Record::kPointersInRecord * 8; }

} // namespace

bool FunctionCompiler::compileTick(Op &op) {
  switch (op.opcode) {
  case Opcode::Load:
  case Opcode::Store:
    isCompiledSize(op.size) ? access(op) : interpretAccess(op);
    return true;
  case Opcode::Predict:
  case Opcode::Pin:
    if (!isCompiledSize(op.size))
      return false;
    predict(op);
    return true;
  case Opcode::Tick:
    note(op);
    return true;
  case Opcode::Call:
    if (std::max(op.list.count, op.size) > kMaxPassedWords || pointerBytes(op) > kUncheckedValueBytes)
      return false;
    if (op.operands[0] || (op.flags & format::kDirect))
      call(op);
    else
      callUntraced(op, cache_.contents(), exitAt(op));
    return true;
  case Opcode::Return:
    if (op.size > kMaxPassedWords)
      return false;
    leave(op);
    return true;
  default:
    interpretAccess(op);
    return true;
  }
}

/// At the limit, a load tries to apply a miss to `loadedPlace`, which may involve rcx, and to go on.
void FunctionCompiler::awaitTick(const Op &op, std::optional<RegExp> loadedPlace) {
  a_.cmp(kOut, kLimit);
  if (!loadedPlace || !std::has_single_bit(op.size) || op.size > 32)
    return a_.jae(exitAt(op));
  a_.jae(rarely([this, &op, place = *loadedPlace, contents = cache_.contents(), back = a_.getCurr() + kJumpBytes] {
    a_.push(rcx);
    a_.lea(rcx, ptr[place]);
    a_.call(a_.applyMiss[std::countr_zero(op.size)]);
    a_.pop(rcx);
    a_.jnc(back);
    leaveTo(op, contents);
  }));
}

void FunctionCompiler::emitRecord(const Op &op, const ReplaySite *site) {
  if (sifts()) {
    if (site->kind > SiteKind::Write)
      siftOperation(op, site);
    return a_.add(kOut, sizeof(Record));
  }
  if (!writesRecords()) {
    if (site->kind != SiteKind::Read)
      a_.inc(coreField(site->kind == SiteKind::Write ? offsetof(Core, writes) : offsetof(Core, idleTicks)));
    if (site->library && site->kind <= SiteKind::Write)
      a_.inc(coreField(offsetof(Core, libraryAccesses)));
    return a_.add(kOut, sizeof(Record));
  }
  countInstructions(op);
  if (function_.yield == Yield::RecordsAndInstructions)
    a_.mov(recordField(offsetof(Record, clock)), rax);
  a_.loadAddress(rax, site);
  a_.mov(recordField(offsetof(Record, site)), rax);
  a_.add(kOut, sizeof(Record));
}

/// Writes `stored` to `place` if it is given, and else loads the result from there.
void FunctionCompiler::moveBytes(const Op &op, const RegExp &place, Operand stored, bool records) {
  if (op.size <= 8) {
    const Reg64 value = stored ? cache_.word(stored) : cache_.freeWord();
    if (stored)
      a_.mov(ptr[place], value.changeBit(8 * op.size));
    else if (op.size >= 4)
      a_.mov(value.changeBit(8 * op.size), ptr[place]);
    else
      a_.movzx(value.cvt32(), op.size == 1 ? byte[place] : word[place]);
    if (!stored)
      cache_.define(op.result, value);
    if (records)
      a_.mov(recordField(offsetof(Record, value)), value);
    return;
  }
  if (records) {
    a_.mov(rdx, coreField(offsetof(Core, wide)));
    a_.mov(recordField(offsetof(Record, value)), rdx);
    a_.lea(rax, ptr[rdx + op.size]);
    a_.mov(coreField(offsetof(Core, wide)), rax);
  }
  for (uint32_t done = 0; done < op.size; done += 16) {
    const uint32_t words = std::min(op.size - done, 16U) / 8;
    const Xbyak::Xmm value = stored ? cache_.vector(stored.word(done / 8), words) : cache_.freeVector();
    const auto write = [&](const RegExp &to) {
      words == 1 ? a_.vmovq(qword[to + done], value) : a_.vmovups(ptr[to + done], value);
    };
    if (stored) {
      write(place);
    } else {
      words == 1 ? a_.vmovq(value, qword[place + done]) : a_.vmovups(value, ptr[place + done]);
      cache_.define(op.result + done / 8, words, value);
    }
    if (records)
      write(rdx);
  }
}

void FunctionCompiler::access(const Op &op) {
  if (op.operands[2]) {
    const Reg64 isActive = cache_.word(op.operands[2]);
    a_.test(isActive, isActive);
    a_.jz(exitAt(op));
  }
  const bool loads = op.opcode == Opcode::Load;
  const Operand base = op.operands[0];
  RegExp place = kMirror + rcx + op.offset;
  AccessAddress fullAddress{std::nullopt, static_cast<uint64_t>(op.offset)};
  if (base.isConstant()) {
    const uint64_t address = function_.constants[base.index()];
    place = kMirror + ((address & function_.mirrorMask) + op.offset);
    fullAddress.offset += address;
    if (writesRecords()) {
      a_.mov(rax, address + op.offset);
      a_.mov(recordField(offsetof(Record, address)), rax);
    }
  } else {
    const Reg64 address = cache_.word(base);
    fullAddress.base = address;
    a_.mov(ecx, address.cvt32());
    a_.and_(ecx, static_cast<uint32_t>(function_.mirrorMask));
    if (writesRecords() && op.offset != 0)
      a_.lea(rax, ptr[address + op.offset]);
    if (writesRecords())
      a_.mov(recordField(offsetof(Record, address)), op.offset != 0 ? rax : address);
  }
  awaitTick(op, loads ? std::optional(place) : std::nullopt);
  if (loads)
    showOperation(op, place);
  moveBytes(op, place, loads ? Operand() : op.operands[3], writesRecords());
  if (!loads)
    showOperation(op, place);
  if (sifts())
    siftAccess(op, fullAddress, place);
  emitRecord(op, op.site);
}

void FunctionCompiler::interpretAccess(Op &op) {
  cache_.save(cache_.contents(), positionOf(op));
  cache_.forgetAll();
  a_.loadAddress(rax, &op);
  a_.call(a_.runAccess);
  a_.test(al, al);
  a_.jz(exitAt(op));
  (&op)[1].native = a_.here();
  ticksSinceEntry_ = 0;
}

void FunctionCompiler::predict(const Op &op) {
  const RegExp place = kMirror + (int64_t{op.immediate} - format::kMirrorOrigin);
  const bool loads = op.opcode == Opcode::Predict;
  awaitTick(op, loads ? std::optional(place) : std::nullopt);
  showOperation(op);
  const bool recordsFrame = op.site->givesFrame && writesRecords();
  moveBytes(op, place, loads ? Operand() : Operand(Operand::Register, op.result), recordsFrame);
  if (recordsFrame) {
    a_.mov(eax, function_.id);
    a_.mov(recordField(offsetof(Record, address)), rax);
  }
  emitRecord(op, op.site);
}

/// Takes a short event that comes straight after this tick, and points rax at its words.
void FunctionCompiler::takeEvent(format::EventCode code, uint32_t words, Label &otherwise) {
  if (words > format::kMaxShortWords)
    return a_.jmp(otherwise);
  a_.mov(ecx, format::shortCodeByte(code, words));
  a_.call(a_.takeShortEvent);
  a_.jc(otherwise);
}

/// Copies those words, but for the first `skipped`, to the frame.
void FunctionCompiler::copyFromEvent(uint32_t words, uint32_t into, uint32_t skipped) {
  for (uint32_t word = 0; word < std::min<uint32_t>(words, format::kMaxShortWords); ++word) {
    a_.mov(rcx, qword[rax + size_t{8} * (skipped + word)]);
    a_.mov(qword[frameWord(into + word)], rcx);
  }
}

bool FunctionCompiler::reports(const ReplaySite *site) const {
  return sifts() ? function_.siftedOf(site).action == SiteTest::Keep : writesRecords();
}

/// Points at the record that emitRecord will finish. May change rdx.
Reg64 FunctionCompiler::nextRecord() {
  if (sifts())
    a_.mov(rdx, coreField(offsetof(Core, kept)));
  return sifts() ? rdx : kOut;
}

void FunctionCompiler::note(const Op &op) {
  static_assert(offsetof(Record, address) == 0 && offsetof(Record, value) == 8);
  awaitTick(op);
  showOperation(op);
  for (size_t i = 0; i < 2 && op.site->note != format::Note::None && reports(op.site); ++i) {
    op.operands[i] ? a_.mov(rax, cache_.word(op.operands[i])) : a_.mov(eax, 0);
    a_.mov(qword[nextRecord() + 8 * i], rax);
  }
  emitRecord(op, op.site);
}

/// As Record::pointerArgument reads them. Wide values are not yet counted as used.
void FunctionCompiler::recordPointers(const Op &op, const ValueCache::Contents &contents) {
  cache_.save(contents, positionOf(op));
  RegExp to = nextRecord();
  if (hasWidePointers(op)) {
    a_.mov(rcx, coreField(offsetof(Core, wide)));
    a_.mov(qword[to + offsetof(Record, value)], rcx);
    to = rcx;
  }
  for (const format::PointerArgument &pointer : op.site->callee->pointers) {
    const Operand operand = function_.linked(Operand::decode(function_.entries(op.list)[pointer.entry]));
    if (operand.isConstant())
      a_.mov(rax, function_.constants[operand.index()]);
    else
      a_.mov(rax, qword[frameWord(operand.index())]);
    a_.mov(qword[to], rax);
    to = to + 8;
  }
}

/// A call that returns without running traced code never shows on the call stack.
void FunctionCompiler::callUntraced(const Op &op, const ValueCache::Contents &contents, Label &otherwise) {
  if (op.flags & format::kTail)
    return a_.jmp(otherwise);
  const ReplaySite *site = op.site + kPassedUntraced;
  if (reports(site) && pointerBytes(op) != 0)
    recordPointers(op, contents);
  takeEvent(format::EventCode::Return, op.size, otherwise);
  showBeforeEvent(op, contents);
  copyFromEvent(op.size, op.result, 0);
  if (reports(site) && hasWidePointers(op))
    a_.add(coreField(offsetof(Core, wide)), pointerBytes(op));
  emitRecord(op, site);
  callWatcher(op, Shown::Result);
}

/// A callback is mostly followed by another of itself, which leaves the call stack as it is.
void FunctionCompiler::enterAgain(const Op &op, const ValueCache::Contents &contents, Label &otherwise) {
  a_.mov(rax, eventField(offsetof(EventWindow, payload)));
  a_.add(rax, sizeof(uint64_t));
  a_.cmp(rax, eventField(offsetof(EventWindow, payloadEnd)));
  a_.ja(otherwise);
  a_.cmp(dword[rax - sizeof(uint64_t)], function_.id);
  a_.jne(otherwise);
  takeEvent(format::EventCode::Enter, 1 + function_.parameterWords, otherwise);
  showBeforeEvent(op, contents);
  copyFromEvent(function_.parameterWords, 1, 1);
  emitRecord(op, op.site + kCalledAgain);
  callWatcher(function_.ops.front(), Shown::Entry);
  a_.jmp(jumpTo(0));
}

/// An event just after the call's tick says that the callee is not traced, unless it is a miss.
void FunctionCompiler::call(Op &op) {
  const bool isIndirect = op.operands[0].kind() == Operand::Register;
  const Reg64 address = isIndirect ? cache_.word(op.operands[0]) : rax;
  Label &exit = exitAt(op);
  const bool isTail = op.flags & format::kTail;
  const uint32_t frameWords = function_.registers;
  a_.lea(rax, ptr[kOut + sizeof(Record)]);
  a_.cmp(rax, kLimit);
  a_.jae(rarely([this, &op, &exit, contents = cache_.contents(), back = a_.getCurr() + kJumpBytes] {
    a_.ja(exit);
    a_.cmp(kLimit, coreField(offsetof(Core, stop)));
    a_.jae(exit);
    a_.mov(rax, eventField(offsetof(EventWindow, key)));
    a_.cmp(byte[rax], static_cast<uint32_t>(format::EventCode::MissAt));
    a_.jbe(back);
    callUntraced(op, contents, exit);
    a_.jmp(a_.written((&op)[1].native));
  }));
  if (isIndirect) {
    static_assert(sizeof(CachedCallee) == 1U << kCalleeHashShift);
    a_.imul(rax, address, op.immediate);
    a_.mov(ecx, eax);
    a_.and_(ecx, ((1U << kCalleeCacheBits) - 1) << kCalleeHashShift);
    a_.cmp(rax, qword[kCore + rcx + offsetof(Core, callees) + offsetof(CachedCallee, token)]);
    a_.jne(exit);
    a_.mov(rdx, qword[kCore + rcx + offsetof(Core, callees) + offsetof(CachedCallee, function)]);
  } else {
    a_.loadAddress(rdx, static_cast<const void *>(&op.callee));
    a_.mov(rdx, qword[rdx]);
  }
  a_.test(rdx, rdx);
  a_.jz(exit);
  if (shortcuts_)
    a_.mov(coreField(offsetof(Core, callee)), rdx);
  a_.mov(eax, dword[rdx + offsetof(FunctionHead, registers)]);
  a_.lea(rax, ptr[frameWord(frameWords) + rax * 8]);
  a_.cmp(rax, coreField(offsetof(Core, registersEnd)));
  a_.ja(exit);
  a_.mov(rdx, qword[rdx + offsetof(FunctionHead, nativeEntry)]);
  a_.test(rdx, rdx);
  a_.jz(exit);
  a_.cmp(kCalls, coreField(offsetof(Core, callsEnd)));
  a_.je(exit);

  uint32_t parameter = frameWords;
  for (const uint32_t argument : function_.entries(op.list))
    a_.mov(qword[frameWord(++parameter)], cache_.word(function_.linked(Operand::decode(argument))));
  callWatcher(op, Shown::Call, cache_.contents());
  if (!isTail)
    beforeSiftedCall(op);
  emitRecord(op, op.site);
  if (isTail) {
    for (uint32_t word = 1; word <= op.list.count; ++word) {
      a_.mov(rax, qword[frameWord(frameWords + word)]);
      a_.mov(qword[frameWord(word)], rax);
    }
    return a_.jmp(rdx);
  }
  a_.loadAddress(rax, &op);
  a_.mov(qword[kCalls], rax);
  a_.add(kCalls, sizeof(const Op *));
  a_.add(kRegisters, 8 * frameWords);
  a_.call(rdx);
  afterSiftedCall(op);

  // The result's first word comes in rcx, and the others at the start of the callee's frame.
  op.nativeReturn = a_.here();
  a_.sub(kCalls, sizeof(const Op *));
  a_.sub(kRegisters, 8 * frameWords);
  for (uint32_t word = 0; word < op.size; ++word) {
    if (word > 0)
      a_.mov(rcx, qword[frameWord(frameWords + word)]);
    a_.mov(qword[frameWord(op.result + word)], rcx);
  }
}

void FunctionCompiler::leave(const Op &op) {
  Label &exit = exitAt(op);
  a_.cmp(kOut, kLimit);
  a_.jae(exit);
  // If the interpreter made the call, the way back is not on the processor's stack.
  a_.cmp(rsp, coreField(offsetof(Core, nativeStack)));
  const auto nativeReturn =
      reinterpret_cast<const uint8_t *>(&op.nativeReturn) - reinterpret_cast<const uint8_t *>(&op);
  a_.je(rarely([this, &op, &exit, nativeReturn, contents = cache_.contents(), back = a_.getCurr() + kJumpBytes] {
    a_.mov(rax, qword[kCalls - 8]);
    Label toUntracedCode;
    a_.test(rax, rax);
    a_.jz(toUntracedCode);
    a_.mov(rax, qword[rax + nativeReturn]);
    a_.test(rax, rax);
    a_.jz(exit);
    a_.push(rax);
    a_.jmp(back);
    a_.L(toUntracedCode);
    enterAgain(op, contents, exit);
  }));
  callWatcher(op, Shown::Return, cache_.contents());
  emitRecord(op, op.site);
  if (op.size > 1) {
    // A late write-back could land on the result.
    cache_.save(cache_.contents(), positionOf(op));
    cache_.forgetAll();
  }
  for (uint32_t word = 0; word < op.size; ++word) {
    if (word == 0)
      a_.mov(rcx, cache_.word(op.operands[0]));
    else
      a_.mov(qword[frameWord(word)], cache_.word(op.operands[0].word(word)));
  }
  a_.ret();
}

} // namespace memreel::replay::x86
