#include "names/type_table.h"

#include <algorithm>
#include <xxhash.h>

namespace memreel::names {
namespace {

using format::TypeCode;
using format::TypeSymbol;

constexpr size_t kMaxDerivedNameBytes = 2048;

class Hash {
public:
  void add(std::string_view text) { value = XXH3_64bits_withSeed(text.data(), text.size(), value); }
  void add(uint64_t number) { value = XXH3_64bits_withSeed(&number, sizeof number, value); }

  uint64_t value = 0;
};

/// Looks no deeper than the names of its fields' types, so that it is the same where those are only declared.
uint64_t hashOf(const ModuleSymbols &module, const TypeSymbol &type) {
  Hash hash;
  hash.add(type.code);
  hash.add(module.strings[type.name]);
  hash.add(type.size);
  hash.add(module.strings[type.name].empty() ? type.line : 0);
  for (const format::FieldSymbol &field : type.fields) {
    hash.add(module.strings[field.name]);
    hash.add(field.bitOffset << 8 | field.bitSize);
    const TypeSymbol *part = &module.types[field.type - 1];
    for (unsigned depth = 0; part->element != 0 && depth < kMaxTypeDepth; ++depth) {
      hash.add(part->count);
      part = &module.types[part->element - 1];
    }
    hash.add(module.strings[part->name]);
  }
  for (const format::EnumeratorSymbol &enumerator : type.enumerators) {
    hash.add(module.strings[enumerator.name]);
    hash.add(enumerator.value);
  }
  return hash.value;
}

const Type *perhapsBase(const Type *type) { return type && type->asBase ? type->asBase : type; }

std::string pointerName(const Type *element) {
  const std::string name = element ? element->name.substr(0, kMaxDerivedNameBytes) : "void";
  return name + (name.ends_with('*') ? "*" : " *");
}

} // namespace

SourceLocation ModuleSymbols::location(uint32_t function, uint32_t file, uint32_t line) const {
  if (file == 0)
    return {strings[function], {}, {}};
  return {strings[function], strings[files[file - 1].name], strings[files[file - 1].directory], line};
}

void TypeTable::addUnderived(ModuleSymbols &module) {
  static_assert(static_cast<int>(TypeCode::Opaque) == static_cast<int>(TypeKind::Opaque));
  for (const TypeSymbol &symbol : module.types) {
    const Type *&merged = module.merged.emplace_back();
    if (symbol.is(TypeCode::Pointer) || symbol.is(TypeCode::Array))
      continue;
    const Type *&known = byHash_[hashOf(module, symbol)];
    if (!known) {
      Type &type = types_.emplace_back();
      const std::string &name = module.strings[symbol.name];
      type.isX87 = symbol.is(TypeCode::X87) && symbol.size >= 10;
      type.kind = symbol.is(TypeCode::X87) ? TypeKind::Float : static_cast<TypeKind>(symbol.code);
      type.name = name.empty() ? "(anonymous)" : name;
      type.size = symbol.size;
      type.alignment = std::max<uint64_t>(symbol.alignment, 1);
      if (symbol.file != 0)
        type.declared = &locations_.emplace_back(SourceLocation{{},
                                                                module.strings[module.files[symbol.file - 1].name],
                                                                module.strings[module.files[symbol.file - 1].directory],
                                                                symbol.line});
      for (const format::EnumeratorSymbol &enumerator : symbol.enumerators)
        type.enumerators.push_back({module.strings[enumerator.name], static_cast<int64_t>(enumerator.value)});
      if (isRecord(type)) {
        owners_.push_back({&type, &module, &symbol});
        if (std::ranges::any_of(symbol.fields, &format::FieldSymbol::isVirtualBase)) {
          owners_.push_back({&types_.emplace_back(type), &module, &symbol});
          type.asBase = owners_.back().type;
        }
        if (const auto [entry, isNew] = recordsByName_.try_emplace(type.name, &type); !isNew || name.empty())
          entry->second = nullptr;
      }
      known = &type;
    }
    merged = known;
  }
}

void TypeTable::addDerived(ModuleSymbols &module) {
  for (size_t index = 0; index < module.types.size(); ++index) {
    const TypeSymbol &symbol = module.types[index];
    const Type *&merged = module.merged[index];
    const std::string &name = module.strings[symbol.name];
    if (symbol.is(TypeCode::Array)) {
      merged = &arrayOf(*module.type(symbol.element), symbol.count);
      merged = name.empty() ? merged : &renamed(*merged, name);
    } else if (symbol.is(TypeCode::Pointer)) {
      const Type *&known = pointers_[{module.type(symbol.element), name}];
      if (!known) {
        Type &type = types_.emplace_back();
        type.kind = TypeKind::Pointer;
        type.element = perhapsBase(module.type(symbol.element));
        type.name = name.empty() ? pointerName(type.element) : name;
        type.size = type.alignment = sizeof(uint64_t);
        known = &type;
      }
      merged = known;
    } else if (const auto defined = recordsByName_.find(name);
               symbol.is(TypeCode::Opaque) && defined != recordsByName_.end() && defined->second) {
      merged = defined->second;
    }
  }
}

void TypeTable::merge(std::deque<ModuleSymbols> &modules) {
  for (ModuleSymbols &module : modules)
    addUnderived(module);
  for (ModuleSymbols &module : modules)
    addDerived(module);
  for (const auto &[type, module, symbol] : owners_) {
    std::multimap<uint64_t, const format::FieldSymbol *> byOffset;
    for (const format::FieldSymbol &field : symbol->fields)
      if (type->asBase || !field.isVirtualBase())
        byOffset.emplace(field.bitOffset, &field);
    for (const auto &[bits, field] : byOffset) {
      const Type *part = module->type(field->type);
      type->fields.push_back({module->strings[field->name], field->isBase() ? perhapsBase(part) : part, bits / 8,
                              static_cast<uint32_t>(bits % 8), field->bitSize, field->isBase()});
    }
  }
}

const Type &TypeTable::renamed(const Type &type, std::string_view name) {
  const Type *&known = renamed_[{&type, name}];
  if (!known) {
    Type &copy = types_.emplace_back(type);
    copy.name = name;
    known = &copy;
  }
  return *known;
}

const Type &TypeTable::arrayOf(const Type &element, uint64_t count) const {
  const std::lock_guard lock(mutex_);
  const Type *&known = arrays_[{&element, count}];
  if (known)
    return *known;
  Type &type = types_.emplace_back();
  type.kind = TypeKind::Array;
  type.element = &element;
  type.count = count;
  type.alignment = element.alignment;
  if (__builtin_mul_overflow(element.size, count, &type.size))
    type.size = type.count = 0;
  // The outermost length comes first.
  type.name = element.name.substr(0, kMaxDerivedNameBytes);
  size_t at = type.name.size();
  for (const Type *inner = &element;
       inner->kind == TypeKind::Array && inner->name.ends_with(']') && at > 0 && at <= type.name.size();
       inner = inner->element)
    at = type.name.rfind('[', at - 1);
  type.name.insert(std::min(at, type.name.size()), count ? "[" + std::to_string(count) + "]" : "[]");
  return *(known = &type);
}

} // namespace memreel::names
