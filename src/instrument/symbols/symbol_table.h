// Turns debug information into a module's symbols, each once.
#pragma once

#include "format/symbols.h"
#include "instrument/symbols/debug_info.h"

#include <llvm/ADT/StringMap.h>

namespace memreel::instrument {

class SymbolTable {
public:
  explicit SymbolTable(const llvm::Module &module);

  format::Symbols &symbols() { return symbols_; }
  uint32_t stringIndex(llvm::StringRef text);
  uint32_t typeNumber(const llvm::DIType *type);
  /// What `new element[n]` allocates if it keeps the count in front.
  uint32_t countedArrayOf(const llvm::DIType *element, uint64_t headerBytes);
  /// Lets a reader tell whether the file has changed since. `working` is the compiler's directory.
  void sumFile(const llvm::DIFile *file, llvm::StringRef working);
  /// Has no name if the part has no variable.
  format::VariableSymbol variable(VariablePart part, uint64_t bytes);

  std::vector<uint8_t> finish();

private:
  uint32_t fileNumber(const llvm::DIFile *file, llvm::StringRef working);
  uint32_t add(format::TypeSymbol type);
  uint32_t addArray(uint32_t element, uint64_t count);
  uint32_t addType(const llvm::DIType &type);
  uint32_t addAlias(const llvm::DIDerivedType &alias);
  uint32_t addWrapper(const llvm::DICompositeType &wrapper);
  uint32_t baseNumber(const llvm::DIType *base);
  uint32_t addComposite(const llvm::DICompositeType &type);
  void addFields(const llvm::DICompositeType &record, uint32_t number);
  // In rust.cpp.
  std::vector<format::FieldSymbol> fieldsOfEnum(const llvm::DICompositeType &variants);
  std::vector<format::FieldSymbol> fieldsOfVec(const llvm::DICompositeType &record);
  uint64_t alignmentOf(uint32_t number);

  const llvm::Module &module_;
  bool isX86_;
  llvm::StringRef working_;
  format::Symbols symbols_;
  llvm::StringMap<uint32_t> strings_;
  llvm::DenseMap<std::pair<uint32_t, uint32_t>, uint32_t> files_;
  llvm::DenseMap<const llvm::DIType *, uint32_t> types_;
  std::vector<std::pair<const llvm::DICompositeType *, uint32_t>> withoutFields_;
};

} // namespace memreel::instrument
