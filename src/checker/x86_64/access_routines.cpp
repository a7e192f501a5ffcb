#include "checker/x86_64/access_routines.h"

namespace memreel::checker::x86 {

using namespace Xbyak::util;

AccessRoutines::AccessRoutines(Assembler &assembler) {
  for (uint32_t size = 1; size < finding_.size(); size += std::min(size, 8U))
    emit(assembler, size);
}

/// The tag of uninitialised bits equals that of no object.
void AccessRoutines::emit(Assembler &a, uint32_t size) {
  Xbyak::Label refuse;
  Xbyak::Label find;
  a.align(32);
  judging_[size] = a.getCurr();
  a.push(rcx);
  a.mov(ecx, edx);
  findObject(a, rcx);
  a.cmp(rdx, qword[rcx + offsetof(TrackedObject, tag)]);
  a.jne(refuse);
  a.mov(coreWord(kJudgedWord), rcx);
  a.mov(rdx, rax);
  a.sub(rdx, qword[rcx + offsetof(TrackedObject, start)]);
  a.add(rdx, size);
  a.jc(refuse);
  a.cmp(rdx, qword[rcx + offsetof(TrackedObject, size)]);
  a.ja(refuse);

  a.L(find);
  a.test(al, std::min(size, 8U) - 1);
  a.jnz(refuse);
  a.rorx(rcx, rax, ShadowMemory::kTableShift);
  a.and_(ecx, ShadowMemory::kTables - 1);
  a.mov(rdx, coreWord(kTablesWord));
  a.mov(rdx, qword[rdx + rcx * 8]);
  a.test(rdx, rdx);
  a.jz(refuse);
  a.rorx(rcx, rax, ShadowMemory::kPageShift);
  a.and_(ecx, ShadowMemory::kPagesInTable - 1);
  a.mov(rdx, qword[rdx + rcx * 8]);
  a.lea(rcx, ptr[rdx - 1]);
  a.shr(rcx, std::countr_zero(origin::kVariable)); // zero if the entry is a page's address
  a.jnz(refuse);
  a.mov(ecx, eax);
  a.and_(ecx, ShadowMemory::kPageBytes - 8);
  if (size > 8) {
    a.cmp(ecx, ShadowMemory::kPageBytes - size);
    a.ja(refuse);
  }
  static_assert(sizeof(ShadowMemory::Word) == 3 * sizeof(uint64_t));
  a.lea(ecx, ptr[rcx + rcx * 2]);
  a.add(rdx, rcx); // which clears the carry flag
  a.pop(rcx);
  a.ret();

  finding_[size] = a.getCurr();
  a.push(rcx);
  a.jmp(find);
  a.L(refuse);
  a.pop(rcx);
  a.stc();
  a.ret();
}

} // namespace memreel::checker::x86
