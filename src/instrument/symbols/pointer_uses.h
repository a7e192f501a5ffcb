// Follows an address through one function, to the typed pointers that it is given to.
#pragma once

#include "instrument/symbols/debug_info.h"

#include <llvm/ADT/SmallPtrSet.h>

namespace memreel::instrument {

/// Null for void, or if the function's type is not known.
const llvm::DIType *resultOf(const llvm::DISubprogram &function);
bool isByte(const llvm::DIType *type);

class PointerUses {
public:
  explicit PointerUses(const FunctionVariables &variables) : variables_(variables) {}

  void follow(const llvm::Value &pointer);
  /// The pointer is what `address` holds.
  void followStoredAt(const llvm::Value &address);

  /// Null if no use tells, or if they disagree. Bytes count only if nothing else does.
  const llvm::DIType *pointee() const { return disagree_ ? nullptr : pointee_ ? pointee_ : bytes_; }
  bool isReturned() const { return isReturned_; }
  /// Whether it is returned as a type of pointer that does not tell what it points at.
  bool isReturnedUntyped() const { return isReturnedUntyped_; }
  /// The name of the variable or the innermost field that the source spells at this address, or nothing.
  llvm::StringRef nameAt(const llvm::Value &address, const llvm::DataLayout &layout) const;

private:
  /// Somewhere in a value of that type.
  struct Spot {
    const llvm::DIType *type = nullptr;
    uint64_t offset = 0;
  };

  Spot spotAt(const llvm::Value &address, const llvm::DataLayout &layout, unsigned depth = 0) const;
  /// Returns whether that type of pointer tells what it points at.
  bool note(const llvm::DIType *pointerType);

  const FunctionVariables &variables_;
  llvm::SmallPtrSet<const llvm::Value *, 8> seen_;
  const llvm::DIType *pointee_ = nullptr;
  const llvm::DIType *bytes_ = nullptr;
  bool disagree_ = false;
  bool isReturned_ = false;
  bool isReturnedUntyped_ = false;
};

} // namespace memreel::instrument
