// Merges the types of a trace's modules.
#pragma once

#include "format/symbols.h"
#include "names/types.h"

#include <deque>
#include <map>
#include <mutex>
#include <unordered_map>

namespace memreel::names {

struct ModuleSymbols : format::Symbols {
  std::span<const SourceLocation> locations{};
  std::vector<const Type *> merged{}; // for each of `types`

  const Type *type(uint32_t number) const { return number ? merged[number - 1] : nullptr; }
  SourceLocation location(uint32_t function, uint32_t file, uint32_t line) const;
};

class TypeTable {
public:
  /// Fills in `merged`. A struct that a module only declares gets another's fields, if just one has that name.
  void merge(std::deque<ModuleSymbols> &modules);
  /// Any thread may call this.
  const Type &arrayOf(const Type &element, uint64_t count) const;

private:
  void addUnderived(ModuleSymbols &module);
  void addDerived(ModuleSymbols &module);
  const Type &renamed(const Type &type, std::string_view name);

  struct Owner {
    Type *type;
    const ModuleSymbols *module;
    const format::TypeSymbol *symbol;
  };

  mutable std::mutex mutex_;
  mutable std::deque<Type> types_;
  mutable std::map<std::pair<const Type *, uint64_t>, const Type *> arrays_;
  std::map<std::pair<const Type *, std::string_view>, const Type *> pointers_;
  std::map<std::pair<const Type *, std::string_view>, const Type *> renamed_;
  std::unordered_map<uint64_t, const Type *> byHash_;
  std::unordered_map<std::string_view, const Type *> recordsByName_; // null if there are several
  std::vector<Owner> owners_;
  std::deque<SourceLocation> locations_;
};

inline bool isRecord(const Type &type) { return type.kind == TypeKind::Struct || type.kind == TypeKind::Union; }
inline bool isFlexible(const Type &type) { return type.kind == TypeKind::Array && type.count == 0; }
/// No real type nests this deep, but one in a damaged trace may hold itself.
inline constexpr unsigned kMaxTypeDepth = 48;

} // namespace memreel::names
