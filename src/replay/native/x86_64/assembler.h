// The memory that x86-64 code is written to, its register conventions, and the routines that all functions share.
#pragma once

#include "replay/core.h"

#define XBYAK_NO_OP_NAMES
#include <xbyak/xbyak.h>

namespace memreel::replay::x86 {

// rax, rcx, rdx, xmm0 and xmm1 are scratch. The other registers that are not named here cache recipe registers.
inline constexpr Xbyak::Reg64 kCore = Xbyak::util::rbx;
inline constexpr Xbyak::Reg64 kRegisters = Xbyak::util::rbp;
inline constexpr Xbyak::Reg64 kOut = Xbyak::util::r12;
inline constexpr Xbyak::Reg64 kLimit = Xbyak::util::r13;
inline constexpr Xbyak::Reg64 kMirror = Xbyak::util::r14; // at format::kMirrorOrigin
inline constexpr Xbyak::Reg64 kCalls = Xbyak::util::r15;

inline Xbyak::Address coreField(size_t offset) { return Xbyak::util::qword[kCore + offset]; }

inline Xbyak::Address eventField(size_t offset) { return coreField(offsetof(Core, events) + offset); }

/// The same pages mapped twice, so that none is ever both writable and executable.
class CodeMemory {
public:
  static constexpr size_t kBytes = 512U << 20;

  CodeMemory();
  CodeMemory(const CodeMemory &) = delete;
  CodeMemory &operator=(const CodeMemory &) = delete;
  ~CodeMemory();

  bool isUsable() const { return writable_ && executable_; }
  uint8_t *writable() const { return writable_; }
  const uint8_t *executable(const uint8_t *written) const { return executable_ + (written - writable_); }

private:
  uint8_t *writable_ = nullptr;
  uint8_t *executable_ = nullptr;
};

class Assembler : public Xbyak::CodeGenerator {
public:
  using Entry = const Op *(*)(Core * core, const void *code);

  explicit Assembler(const CodeMemory &memory);

  const uint8_t *here() const { return memory_.executable(getCurr()); }
  const uint8_t *written(const void *code) const { return getCurr() + (static_cast<const uint8_t *>(code) - here()); }
  size_t room() const { return CodeMemory::kBytes - getSize(); }
  void loadAddress(const Xbyak::Reg64 &to, const void *address) { mov(to, reinterpret_cast<uint64_t>(address)); }

  Entry entry = nullptr;
  /// Jump here with the interpreter's next operation in rax.
  const uint8_t *exit = nullptr;
  /// Call with an operation in rax to interpret it. Keeps only the named registers.
  const uint8_t *interpret = nullptr;
  /// Likewise for Core::runAccess, whose answer is in al.
  const uint8_t *runAccess = nullptr;
  /// Call with a request for Core::show in rax. Keeps the other general registers, and the second also the vectors.
  std::array<const uint8_t *, 2> show{};
  /// Call with a place in the mirror in rcx. If the tick's only event is a miss of 1 << index bytes, applies it, moves
  /// kLimit on, and clears the carry flag. Changes rax and rdx.
  std::array<const uint8_t *, 6> applyMiss{};
  /// Call with the code byte of a short event in ecx. If such an event comes straight after this tick, takes it, moves
  /// kLimit on, points rax at its payload, and clears the carry flag. Changes rcx and rdx.
  const uint8_t *takeShortEvent = nullptr;

private:
  void emitEntryAndExit();
  void emitCallOut();
  void emitInterpret();
  void emitRunAccess();
  void emitShow(bool keepsVectors);
  void emitStepToNextKey(Xbyak::Label &refuse);
  void emitAdvance(Xbyak::Label &refuse);
  void emitTakeShortEvent();
  void emitApplyMiss(unsigned sizeLog2);

  const CodeMemory &memory_;
};

} // namespace memreel::replay::x86
