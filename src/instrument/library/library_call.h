// The terms in which a model describes one call of a library function. Each becomes code around that call.
//
// What a model says holds once the call has returned, unless it is inside `before` or `earlier`. None of it runs if
// the function turns out to be the program's own. A model may follow only pointers that the call itself has followed,
// and only as far, so that it never faults; hence most effects are under a `when` that tests the result.
#pragma once

#include "instrument/library/table.h"
#include "instrument/recording/plan.h"

namespace memreel::instrument {

/// A pointer, a 64-bit number or a condition, as the running program will compute it.
class Term {
public:
  Term(int64_t number) : number_(number) {}
  Term(llvm::IRBuilderBase &builder, llvm::Value *value) : builder_(&builder), value_(value) {}

  llvm::Value *value(llvm::IRBuilderBase &builder) const { return value_ ? value_ : builder.getInt64(number_); }
  llvm::Value *number(llvm::IRBuilderBase &builder) const;
  llvm::Value *pointer(llvm::IRBuilderBase &builder) const;
  /// True unless it is zero.
  llvm::Value *condition(llvm::IRBuilderBase &builder) const;

  // One side must be more than a number. Comparisons are signed.
  friend Term operator+(Term left, Term right);
  friend Term operator-(Term left, Term right) { return combine(llvm::Instruction::Sub, left, right); }
  friend Term operator*(Term left, Term right) { return combine(llvm::Instruction::Mul, left, right); }
  friend Term operator&(Term left, Term right) { return combine(llvm::Instruction::And, left, right); }
  friend Term operator>>(Term left, Term right) { return combine(llvm::Instruction::LShr, left, right); }
  friend Term operator==(Term left, Term right) { return compare(llvm::CmpInst::ICMP_EQ, left, right); }
  friend Term operator!=(Term left, Term right) { return compare(llvm::CmpInst::ICMP_NE, left, right); }
  friend Term operator<(Term left, Term right) { return compare(llvm::CmpInst::ICMP_SLT, left, right); }
  friend Term operator>=(Term left, Term right) { return compare(llvm::CmpInst::ICMP_SGE, left, right); }
  friend Term choose(Term condition, Term ifSo, Term otherwise);
  /// As unsigned numbers.
  friend Term least(Term left, Term right) {
    return choose(compare(llvm::CmpInst::ICMP_ULT, left, right), left, right);
  }

private:
  static Term combine(llvm::Instruction::BinaryOps operation, Term left, Term right);
  static Term compare(llvm::CmpInst::Predicate predicate, Term left, Term right);

  llvm::IRBuilderBase *builder_ = nullptr;
  llvm::Value *value_ = nullptr;
  int64_t number_ = 0;
};

inline constexpr int64_t kNoLimit = -1;

class LibraryCall {
public:
  using Effects = llvm::function_ref<void()>;

  /// `callee` is what the recipe will say of the call. It must already list the pointers.
  LibraryCall(Plan &plan, llvm::CallBase &call, const LibraryMatch &match, format::Callee &callee);

  // What the program knows. Integers are sign-extended.
  Term operator[](unsigned argument);
  llvm::Value *operand(unsigned argument) const { return arguments_[match_.positions[argument]]; }
  Term result();
  unsigned argumentCount() const { return match_.positions.size(); }
  bool isPointer(unsigned argument) const { return operand(argument)->getType()->isPointerTy(); }
  bool isInteger(unsigned argument) const { return operand(argument)->getType()->isIntegerTy(); }
  /// The text of a string literal.
  std::optional<llvm::StringRef> literal(Term pointer);
  int64_t perTarget(int64_t onX86, int64_t onAArch64) const;
  int64_t characterBytes() const { return match_.row->traits & kWide ? 4 : 1; }
  /// The bytes that so many characters take.
  Term characters(Term count) { return characterBytes() == 1 ? count : count * characterBytes(); }

  // What has to be looked up, and so costs space in the log.
  /// A signed integer of 1, 2, 4 or 8 bytes.
  Term load(Term address, unsigned bytes = 8);
  /// For what only the kernel will read: zero if there is no memory at the address.
  Term probe(Term address, unsigned bytes = 8);
  /// As many of the bytes as there is memory for, at the price of a system call for each page if `isInDoubt`.
  Term readableBytes(Term address, Term bytes, Term isInDoubt = 1);
  /// Calls `__memreel_NAME` in the runtime.
  Term ask(llvm::StringRef name, llvm::ArrayRef<Term> arguments);
  /// In bytes, without the terminator. The limit counts characters.
  Term stringLength(Term text, Term limit = kNoLimit);
  /// With the terminator.
  Term stringBytes(Term text) { return stringLength(text) + characterBytes(); }
  Term stringBytes(Term text, Term limit);

  // When.
  void when(Term condition, Effects effects);
  /// `effects` gets the index and what the round before returned, which is at first `carried`.
  void repeat(Term count, Term carried, llvm::function_ref<Term(Term index, Term carried)> effects);
  void before(Effects effects);
  /// A value from just before the call, after any `before`. Loads and lengths at a null pointer give zero. Should one
  /// fault, the trace shows the call as having faulted, which it would have.
  Term earlier(llvm::function_ref<Term()> value);

  /// For `ask` inside `earlier`: the address, or that of a zero word if it is null or the model does not apply.
  Term guarded(Term address);

  // Effects. `flags` are format::InstructionFlags.
  void read(Term address, Term bytes) { range(format::Opcode::Read, address, nullptr, bytes); }
  /// These two leave out a string literal, which no question is about.
  void readText(Term text, Term bytes);
  void readString(Term text);
  void write(Term address, Term bytes, uint8_t flags = 0) {
    range(format::Opcode::Written, address, nullptr, bytes, flags);
  }
  void writeUnlessNull(Term address, Term bytes) { write(address, choose(address, bytes, 0)); }
  void copy(Term to, Term from, Term bytes, uint8_t flags = 0);
  void fill(Term to, Term byte, Term bytes, uint8_t flags = 0);
  void note(format::Note note, Term address = 0, Term value = 0);
  /// What else the callee may do through an argument, as format::PointerUse bits.
  void may(uint8_t uses, unsigned argument);

  /// For fread, whose result hides the bytes of a last, partial item: has the call ask for single bytes instead, and
  /// works out the program's result from theirs. Returns their count.
  Term transferAsBytes(unsigned size, unsigned count);

  /// A call of a function with this name is not modelled in any module that is linked with `function`'s.
  static void markAsProgramsOwn(llvm::Function &function);

private:
  Term widened(llvm::Value *value);
  llvm::Value *isLibrarys();
  void range(format::Opcode opcode, Term address, llvm::Value *source, Term bytes, uint8_t flags = 0);
  void moveTo(llvm::Instruction *next);

  Plan &plan_;
  llvm::CallBase &call_;
  const LibraryMatch &match_;
  format::Callee &callee_;
  const llvm::SmallVector<llvm::Value *, 8> arguments_;
  llvm::IRBuilder<> builder_;
  llvm::Instruction *afterCall_; // the branch around the effects
  bool isEarlier_ = false;
};

} // namespace memreel::instrument
