#include "replay/native/x86_64/assembler.h"

#include "replay/evaluate.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

namespace memreel::replay::x86 {

CodeMemory::CodeMemory() {
  const int file = memfd_create("memreel-replay", MFD_CLOEXEC);
  if (file < 0)
    return;
  const auto map = [file](int protection) {
    void *mapped = mmap(nullptr, kBytes, protection, MAP_SHARED | MAP_NORESERVE, file, 0);
    return mapped == MAP_FAILED ? nullptr : static_cast<uint8_t *>(mapped);
  };
  // Growing even a file in memory past `ulimit -f` would raise a signal.
  rlimit fileLimit{};
  if (getrlimit(RLIMIT_FSIZE, &fileLimit) == 0 && fileLimit.rlim_cur >= kBytes && ftruncate(file, kBytes) == 0) {
    writable_ = map(PROT_READ | PROT_WRITE);
    executable_ = map(PROT_READ | PROT_EXEC);
  }
  close(file);
}

CodeMemory::~CodeMemory() {
  for (uint8_t *view : {writable_, executable_})
    if (view)
      munmap(view, kBytes);
}

Assembler::Assembler(const CodeMemory &memory) : CodeGenerator(CodeMemory::kBytes, memory.writable()), memory_(memory) {
  setDefaultJmpNEAR(true);
  emitEntryAndExit();
  emitInterpret();
  emitRunAccess();
  emitShow(false);
  emitShow(true);
  emitTakeShortEvent();
  for (unsigned sizeLog2 = 0; sizeLog2 < applyMiss.size(); ++sizeLog2)
    emitApplyMiss(sizeLog2);
}

/// Calls in a recipe are calls here too, so that returns are predicted. An exit drops them: Core::calls has them all.
void Assembler::emitEntryAndExit() {
  const std::array saved{rbx, rbp, r12, r13, r14, r15};
  const std::array<std::pair<Xbyak::Reg64, size_t>, 4> state{{{kRegisters, offsetof(Core, registers)},
                                                              {kOut, offsetof(Core, out)},
                                                              {kLimit, offsetof(Core, limit)},
                                                              {kCalls, offsetof(Core, calls)}}};
  entry = reinterpret_cast<Entry>(const_cast<uint8_t *>(here()));
  for (const Xbyak::Reg64 &reg : saved)
    push(reg);
  mov(kCore, rdi);
  mov(coreField(offsetof(Core, nativeStack)), rsp);
  for (const auto &[reg, offset] : state)
    mov(reg, coreField(offset));
  mov(kMirror, coreField(offsetof(Core, mirror)));
  add(kMirror, format::kMirrorOrigin);
  jmp(rsi);

  align(16);
  exit = getCurr();
  for (const auto &[reg, offset] : state)
    mov(coreField(offset), reg);
  mov(rsp, coreField(offsetof(Core, nativeStack)));
  for (size_t i = saved.size(); i-- > 0;)
    pop(saved[i]);
  ret();
}

/// Calls the C++ function at rcx, on an aligned stack.
void Assembler::emitCallOut() {
  mov(rax, rsp);
  and_(rsp, -16);
  push(rax);
  push(rax);
  call(rcx);
  pop(rsp);
}

void Assembler::emitInterpret() {
  align(16);
  interpret = getCurr();
  mov(rdi, rax);
  mov(rsi, kRegisters);
  loadAddress(rcx, reinterpret_cast<const void *>(&evaluate));
  emitCallOut();
  ret();
}

void Assembler::emitRunAccess() {
  align(16);
  runAccess = getCurr();
  mov(rdi, kCore);
  mov(rsi, rax);
  mov(coreField(offsetof(Core, registers)), kRegisters);
  mov(coreField(offsetof(Core, out)), kOut);
  mov(coreField(offsetof(Core, limit)), kLimit);
  mov(rcx, coreField(offsetof(Core, runAccess)));
  emitCallOut();
  mov(kOut, coreField(offsetof(Core, out)));
  mov(kLimit, coreField(offsetof(Core, limit)));
  ret();
}

void Assembler::emitShow(bool keepsVectors) {
  const std::array kept{rcx, rdx, rsi, rdi, r8, r9, r10, r11};
  const int vectors = keepsVectors ? 16 : 0;
  align(16);
  show[keepsVectors] = getCurr();
  for (const Xbyak::Reg64 &reg : kept)
    push(reg);
  sub(rsp, 16 * vectors);
  for (int i = 0; i < vectors; ++i)
    vmovups(ptr[rsp + 16 * i], Xbyak::Xmm(i));
  mov(rdi, kCore);
  mov(rsi, rax);
  mov(coreField(offsetof(Core, registers)), kRegisters);
  mov(coreField(offsetof(Core, out)), kOut);
  mov(coreField(offsetof(Core, calls)), kCalls);
  mov(rcx, coreField(offsetof(Core, show)));
  emitCallOut();
  test(al, al);
  jz(exit);
  for (int i = 0; i < vectors; ++i)
    vmovups(Xbyak::Xmm(i), ptr[rsp + 16 * i]);
  add(rsp, 16 * vectors);
  for (size_t i = kept.size(); i-- > 0;)
    pop(kept[i]);
  ret();
}

/// From the key at rax, leaves the ticks until the next one in rdx, and sets the zero flag by them.
void Assembler::emitStepToNextKey(Xbyak::Label &refuse) {
  add(rax, sizeof(uint32_t));
  cmp(rax, eventField(offsetof(EventWindow, keyEnd)));
  jae(refuse);
  // With the low byte set, the codes cannot borrow from the distance between the ticks.
  mov(edx, dword[rax]);
  or_(edx, 0xff);
  sub(edx, dword[rax - 4]);
  shr(edx, format::kKeyCodeBits);
}

/// Goes on to the next event, which is rdx ticks on, and whose payload starts at rax.
void Assembler::emitAdvance(Xbyak::Label &refuse) {
  cmp(rax, eventField(offsetof(EventWindow, payloadEnd)));
  ja(refuse);
  mov(eventField(offsetof(EventWindow, payload)), rax);
  add(eventField(offsetof(EventWindow, key)), sizeof(uint32_t));
  add(eventField(offsetof(EventWindow, tick)), rdx);
  static_assert(std::has_single_bit(sizeof(Record)));
  shl(rdx, std::countr_zero(sizeof(Record)));
  add(kLimit, rdx);
  cmp(kLimit, coreField(offsetof(Core, stop)));
  cmova(kLimit, coreField(offsetof(Core, stop)));
}

void Assembler::emitTakeShortEvent() {
  Xbyak::Label refuse;
  align(16);
  takeShortEvent = getCurr();
  lea(rax, ptr[kOut + sizeof(Record)]);
  cmp(rax, kLimit);
  jne(refuse);
  cmp(kLimit, coreField(offsetof(Core, stop)));
  jae(refuse);
  mov(rax, eventField(offsetof(EventWindow, key)));
  cmp(byte[rax], cl);
  jne(refuse);
  emitStepToNextKey(refuse);
  shr(ecx, 4);
  lea(ecx, ptr[rcx * 8 - 8]);
  mov(rax, eventField(offsetof(EventWindow, payload)));
  add(rax, rcx);
  emitAdvance(refuse);
  sub(rax, rcx);
  ret();
  L(refuse);
  stc();
  ret();
}

void Assembler::emitApplyMiss(unsigned sizeLog2) {
  const uint32_t bytes = 1U << sizeLog2;
  Xbyak::Label refuse;
  align(16);
  applyMiss[sizeLog2] = getCurr();
  cmp(kOut, coreField(offsetof(Core, stop)));
  jae(refuse);
  mov(rax, eventField(offsetof(EventWindow, key)));
  cmp(byte[rax], sizeLog2);
  jne(refuse);
  emitStepToNextKey(refuse);
  jz(refuse);
  mov(rax, eventField(offsetof(EventWindow, payload)));
  add(rax, bytes);
  emitAdvance(refuse);
  for (uint32_t done = 0; bytes > 8 && done < bytes; done += 16) {
    vmovups(xmm0, ptr[rax - bytes + done]);
    vmovups(ptr[rcx + done], xmm0);
  }
  if (bytes <= 8) {
    mov(rdx.changeBit(8 * bytes), ptr[rax - bytes]);
    mov(ptr[rcx], rdx.changeBit(8 * bytes));
  }
  mov(rdx, rcx);
  sub(rdx, coreField(offsetof(Core, mirror)));
  add(dword[kCore + offsetof(Core, missSum)], edx);
  clc();
  ret();
  L(refuse);
  stc();
  ret();
}

} // namespace memreel::replay::x86
