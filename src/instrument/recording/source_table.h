// Collects a module's names and source positions, each once.
#pragma once

#include "format/recipe.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/IR/DebugInfoMetadata.h>

#include <map>

namespace memreel::instrument {

std::string qualifiedName(const llvm::DISubprogram &subprogram);
std::string pathOf(const llvm::DIFile &file, llvm::StringRef working);

class SourceTable {
public:
  explicit SourceTable(format::ModuleRecipes &module) : module_(module) {}

  uint32_t stringIndex(llvm::StringRef text);
  uint32_t calleeIndex(const format::Callee &callee);
  /// Where `function` starts.
  uint32_t locationIndex(const llvm::Function &function);
  /// Line zero of `function` if `location` is null.
  uint32_t locationIndex(const llvm::DILocation *location, const llvm::Function &function);
  /// Whether none of its positions, but for the innermost `wrappers`, is in the program's own code.
  bool isInLibrary(uint32_t location, uint32_t wrappers) const;
  /// Those that locations are in, each with the compiler's working directory.
  const llvm::MapVector<const llvm::DIFile *, llvm::StringRef> &files() const { return files_; }

private:
  uint32_t add(const format::Location &location);
  uint32_t nameIndex(const llvm::DISubprogram &subprogram);
  format::Location placeIn(const llvm::DILocalScope &scope);
  format::Location startOf(const llvm::Function &function);

  format::ModuleRecipes &module_;
  llvm::StringMap<uint32_t> strings_;
  std::map<format::Callee, uint32_t> callees_;
  llvm::DenseMap<const llvm::DISubprogram *, uint32_t> names_;
  llvm::DenseMap<const llvm::DILocation *, uint32_t> known_;
  std::map<std::array<uint32_t, 6>, uint32_t> locations_;
  llvm::MapVector<const llvm::DIFile *, llvm::StringRef> files_;
};

} // namespace memreel::instrument
