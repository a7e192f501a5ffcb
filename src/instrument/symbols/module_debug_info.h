// Collects what a debugger needs of a module: see format/debug_info.h.
#pragma once

#include "format/debug_info.h"
#include "instrument/recording/recipe_builder.h"
#include "instrument/symbols/symbol_table.h"

namespace memreel::instrument {

class DebugInfoBuilder {
public:
  /// `globals` are those of the table's symbols.
  DebugInfoBuilder(const llvm::Module &module, llvm::ArrayRef<llvm::GlobalVariable *> globals, SymbolTable &table);

  /// For each recipe in turn, after describeFunction.
  void addFunction(const Plan &plan, const BuiltRecipe &built, SourceTable &sources);
  /// Returns the module's encoded symbols, in place of SymbolTable::finish.
  std::vector<uint8_t> finish();

private:
  std::optional<uint32_t> addContents(const llvm::GlobalVariable &variable, uint32_t global);
  std::optional<uint32_t> addLinked(const llvm::GlobalVariable &variable);
  void addNamedTypes();
  void addDetail(const llvm::DICompositeType &type, llvm::StringRef name);

  const llvm::Module &module_;
  SymbolTable &table_;
  format::ModuleDebugInfo info_;
  llvm::DenseMap<const llvm::GlobalVariable *, std::optional<uint32_t>> literals_;
};

} // namespace memreel::instrument
