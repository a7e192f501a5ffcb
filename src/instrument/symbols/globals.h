// A module's global and thread-local variables, and the table from which the runtime learns their addresses.
#pragma once

#include "instrument/symbols/symbol_table.h"

#include <llvm/IR/GlobalVariable.h>

namespace memreel::instrument {

class Globals {
public:
  /// Make this before adding any variables to the module. A JIT's code gets no thread-locals and no new symbols.
  Globals(llvm::Module &module, bool forJit, SymbolTable &table);

  /// Whether other modules may use its variables, so that it needs symbols even if it has no traced function.
  bool areExported() const;
  /// Those of Symbols::globals.
  llvm::ArrayRef<llvm::GlobalVariable *> variables() const { return globals_; }
  /// The fields of abi::Module that are about variables.
  struct Fields {
    llvm::Constant *slot;
    size_t globals;
    size_t threadLocals;
    size_t homes;
    llvm::Constant *addresses;
    llvm::Constant *locator;
  };
  Fields fieldsFor(llvm::GlobalVariable &descriptor) const;

private:
  void add(llvm::GlobalVariable &variable, SymbolTable &table);
  llvm::Constant *makeLocator(llvm::GlobalVariable &slot) const;

  llvm::Module &module_;
  bool forJit_;
  std::vector<llvm::GlobalVariable *> globals_;
  std::vector<llvm::GlobalVariable *> threadLocals_;
  std::vector<llvm::GlobalVariable *> declared_;
};

} // namespace memreel::instrument
