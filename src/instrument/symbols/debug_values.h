// Has the reader work out the values that debug records refer to. Those that the recipe has are captured from its
// registers. The others are computed by operations that only a debugger runs, so none of this costs the program time.
#pragma once

#include "format/debug_info.h"
#include "instrument/llvm_versions.h"
#include "instrument/recording/recipe_builder.h"

namespace memreel::instrument {

class DebugValues {
public:
  /// Finds what the function's debug records depend on. Actions and operations are added to `info`.
  DebugValues(const Plan &plan, const BuiltRecipe &built, format::FunctionDebugInfo &info);

  /// Actions are added before this instruction of the recipe from now on.
  void moveTo(uint32_t instruction) { position_ = instruction; }
  void addAction(format::ActionKind kind, uint32_t target, uint32_t source = 0, uint32_t size = 0);
  uint32_t allocate(uint32_t words);

  // Call these in the order of the recipe.
  void defineArguments();
  /// Once the recipe has run its own operations for the instruction.
  void define(llvm::Instruction &instruction);
  /// Before a block is left.
  void passToPhis(llvm::BasicBlock &from, llvm::BasicBlock &to);

  /// Before a call, if it is one that prints.
  void describePrinting(llvm::Instruction &instruction);

  /// The linked constant with the distance of a stack variable from the frame, if it has one.
  std::optional<uint32_t> homeOf(const llvm::Value *slot) const;

  struct Binding {
    format::ActionKind kind = format::ActionKind::BindNothing;
    uint32_t source = 0;
    uint32_t bytes = 0;
  };
  /// Adds what computes the record's expression.
  Binding evaluate(const VariableRecord &record);

private:
  class Expression;

  uint32_t words(const llvm::Value *value) const;
  void need(llvm::Value *value, llvm::SmallVectorImpl<llvm::Value *> &pending);
  bool isComputedHere(llvm::Value *value) const;
  /// Nothing if the trace cannot have the value.
  std::optional<uint32_t> registerOf(llvm::Value *value);
  std::optional<uint32_t> registerOfConstant(llvm::Value *value);
  format::Operand literal(llvm::ArrayRef<uint64_t> words);
  void addOperation(const format::Instruction &instruction);
  uint32_t apply(format::Opcode opcode, format::Operand left, format::Operand right = {}, uint8_t bits = 64,
                 uint8_t fromBits = 64);
  void move(uint32_t to, std::optional<uint32_t> from, uint32_t count);
  void capture(llvm::Value *value);
  void compute(llvm::Instruction &instruction);

  const Plan &plan_;
  const BuiltRecipe &built_;
  format::FunctionDebugInfo &info_;
  uint32_t position_ = 0;
  llvm::DenseMap<const llvm::Value *, uint32_t> linked_;
  llvm::DenseMap<const llvm::Value *, uint32_t> registers_;
  /// Where the edges into a block leave the values of its phis, which take them all at once.
  llvm::DenseMap<const llvm::Value *, uint32_t> stages_;
};

} // namespace memreel::instrument
