// Collects a module's names and source positions, each once.
#pragma once

#include "format/recipe.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/IR/DebugInfoMetadata.h>

#include <map>

namespace memreel::instrument {

class SourceTable {
public:
  explicit SourceTable(format::ModuleRecipes &module) : module_(module) {}

  uint32_t stringIndex(llvm::StringRef text);
  /// Where `function` starts.
  uint32_t locationIndex(const llvm::Function &function);
  /// Line zero of `function` if `location` is null.
  uint32_t locationIndex(const llvm::DILocation *location, const llvm::Function &function);

private:
  uint32_t add(const format::Location &location);
  uint32_t nameIndex(const llvm::DISubprogram &subprogram);
  format::Location placeIn(const llvm::DILocalScope &scope);
  format::Location startOf(const llvm::Function &function);

  format::ModuleRecipes &module_;
  llvm::StringMap<uint32_t> strings_;
  llvm::DenseMap<const llvm::DISubprogram *, uint32_t> names_;
  llvm::DenseMap<const llvm::DILocation *, uint32_t> known_;
  std::map<std::array<uint32_t, 6>, uint32_t> locations_;
};

} // namespace memreel::instrument
