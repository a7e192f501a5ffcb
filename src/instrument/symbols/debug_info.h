// Questions about debug information.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/DebugInfoMetadata.h>

namespace llvm {
class Function;
} // namespace llvm

namespace memreel::instrument {

/// Without typedefs and qualifiers. Null stands for void.
const llvm::DIType *bareType(const llvm::DIType *type);
/// Null unless it is a pointer or a reference.
const llvm::DIDerivedType *asPointer(const llvm::DIType *type);
uint64_t bytesOf(const llvm::DIType *type);
/// A data member or a base class that has a fixed place in its struct, or else null.
const llvm::DIDerivedType *asField(const llvm::DINode *element);

/// With the namespaces and classes of `scope`, as a user would write it.
std::string nameIn(const llvm::DIScope *scope, llvm::StringRef name);
/// Spells std::string as a program does, wherever `name` has it in full.
std::string withStringsShortened(std::string name);

/// A variable, or the part of it that starts at `offset`.
struct VariablePart {
  const llvm::DIVariable *variable = nullptr;
  uint64_t offset = 0;
};
/// None if the expression computes the variable's value from the bytes, instead of saying which part they are.
std::optional<uint64_t> partOffset(const llvm::DIExpression &expression);

/// What the values of a function mean in its source.
class FunctionVariables {
public:
  explicit FunctionVariables(llvm::Function &function);

  /// What lies at this address.
  VariablePart at(const llvm::Value *address) const { return inMemory_.lookup(address); }
  /// The variable in the program's own code that has this value, if any.
  const llvm::DIVariable *holding(const llvm::Value *value) const { return inRegisters_.lookup(value); }
  /// What the pointers to an unnamed stack slot say that it is, such as `this` for a temporary.
  const llvm::DIType *typeAt(const llvm::Value *slot) const { return pointees_.lookup(slot); }

private:
  llvm::DenseMap<const llvm::Value *, VariablePart> inMemory_;
  llvm::DenseMap<const llvm::Value *, const llvm::DIVariable *> inRegisters_;
  llvm::DenseMap<const llvm::Value *, const llvm::DIType *> pointees_;
};

} // namespace memreel::instrument
