#include "instrument/symbols/symbol_table.h"

#include "format/source_paths.h"
#include "instrument/recording/source_table.h"
#include "instrument/symbols/rust.h"
#include "instrument/symbols/virtual_bases.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MD5.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/xxhash.h>
#include <llvm/TargetParser/Triple.h>

using namespace llvm;

namespace memreel::instrument {
namespace {

using format::FieldSymbol;
using format::TypeCode;
using format::TypeSymbol;

TypeSymbol typeOf(TypeCode code, uint32_t name, uint64_t bytes) {
  return {.code = static_cast<uint8_t>(code), .name = name, .size = bytes, .alignment = 0};
}

TypeCode codeOf(const DIBasicType &type, bool isX86) {
  switch (type.getEncoding()) {
  case dwarf::DW_ATE_signed:
    return TypeCode::Signed;
  case dwarf::DW_ATE_unsigned:
    return TypeCode::Unsigned;
  case dwarf::DW_ATE_boolean:
    return TypeCode::Bool;
  case dwarf::DW_ATE_UTF:
    return TypeCode::Char;
  case dwarf::DW_ATE_signed_char:
    return type.getName() == "char" ? TypeCode::Char : TypeCode::Signed;
  case dwarf::DW_ATE_unsigned_char:
    return type.getName() == "char" ? TypeCode::Char : TypeCode::Unsigned;
  case dwarf::DW_ATE_float:
    return isX86 && type.getName() == "long double" && type.getSizeInBits() > 64 ? TypeCode::X87 : TypeCode::Float;
  default:
    return TypeCode::Opaque;
  }
}

bool isEmptyClass(const DIType *type) {
  const auto *record = dyn_cast<DICompositeType>(bareType(type));
  return record && record->getTag() != dwarf::DW_TAG_array_type && record->getSizeInBits() <= 8 &&
         record->getTag() != dwarf::DW_TAG_enumeration_type && !record->isForwardDecl() &&
         none_of(record->getElements(), [](const DINode *element) {
           const DIDerivedType *field = asField(element);
           return field ? !isEmptyClass(field->getBaseType()) : element->getTag() == dwarf::DW_TAG_variant_part;
         });
}

/// libstdc++ keeps the values of nodes and of make_shared in arrays of bytes.
const DIType *typeInRawStorage(const DICompositeType &record) {
  const bool isRaw =
      record.getName().starts_with("__aligned_membuf<") || record.getName().starts_with("__aligned_buffer<");
  const auto parameters = record.getTemplateParams();
  return isRaw && parameters && parameters.size() == 1 ? parameters[0]->getType() : nullptr;
}

/// What a std::array or the std::atomic of a scalar holds.
const DIType *wrappedIn(const DICompositeType &record) {
  const bool isArray = record.getName().starts_with("array<");
  if ((!isArray && !record.getName().starts_with("atomic<")) || nameIn(record.getScope(), "") != "std::")
    return nullptr;
  const DIType *inner = nullptr;
  if (isArray) {
    for (const DINode *element : record.getElements())
      if (const DIDerivedType *field = asField(element))
        inner = field->getBaseType();
  } else if (const auto parameters = record.getTemplateParams(); parameters && parameters.size() == 1) {
    inner = parameters[0]->getType();
  }
  const auto *composite = dyn_cast_or_null<DICompositeType>(bareType(inner));
  const bool fits = isArray ? composite && composite->getTag() == dwarf::DW_TAG_array_type
                            : !composite || composite->getTag() == dwarf::DW_TAG_enumeration_type;
  return fits && bytesOf(inner) != 0 && bytesOf(inner) == bytesOf(&record) ? inner : nullptr;
}

/// Zero if the file is gone, or is no longer what was compiled.
uint64_t sumOf(const DIFile &file, const std::string &path) {
  if (!sys::fs::is_regular_file(path))
    return 0;
  const auto contents = MemoryBuffer::getFile(path);
  if (!contents)
    return 0;
  const ArrayRef<uint8_t> bytes = arrayRefFromStringRef((*contents)->getBuffer());
  const auto compiled = file.getChecksum();
  if (compiled && compiled->Kind == DIFile::CSK_MD5 && MD5::hash(bytes).digest() != compiled->Value)
    return 0;
  return xxh3_64bits(bytes);
}

/// Under -ffile-prefix-map, the debug information has paths that need not exist. The module's own source keeps its real
/// path, and the other files are sought near it.
uint64_t sumOfRemapped(const DIFile &file, const std::string &path, const Module &module) {
  const std::filesystem::path source = module.getSourceFileName();
  if (!file.getChecksum())
    return source.filename() == std::filesystem::path(path).filename() ? sumOf(file, source) : 0;
  for (const std::filesystem::path &candidate : format::movedSourceCandidates(path, {".", source.parent_path()}))
    if (const uint64_t sum = sumOf(file, candidate))
      return sum;
  return 0;
}

} // namespace

SymbolTable::SymbolTable(const Module &module) : module_(module), isX86_(Triple(module.getTargetTriple()).isX86()) {
  stringIndex("");
  if (!module.debug_compile_units().empty())
    working_ = (*module.debug_compile_units_begin())->getDirectory();
}

uint32_t SymbolTable::stringIndex(StringRef text) {
  const auto [entry, isNew] = strings_.try_emplace(text, symbols_.strings.size());
  if (isNew)
    symbols_.strings.push_back(text.str());
  return entry->second;
}

uint32_t SymbolTable::fileNumber(const DIFile *file, StringRef working) {
  if (!file)
    return 0;
  const format::SourceFile named{stringIndex(pathOf(*file, working)), stringIndex(working)};
  const auto [entry, isNew] = files_.try_emplace({named.name, named.directory}, symbols_.files.size() + 1);
  if (isNew)
    symbols_.files.push_back(named);
  return entry->second;
}

void SymbolTable::sumFile(const DIFile *file, StringRef working) {
  const uint32_t number = fileNumber(file, working);
  if (number == 0 || symbols_.files[number - 1].sum != 0)
    return;
  const std::string &name = symbols_.strings[symbols_.files[number - 1].name];
  const std::string path = name.starts_with('/') ? name : (working + "/" + name).str();
  const uint64_t sum = sumOf(*file, path);
  symbols_.files[number - 1].sum = sum != 0 ? sum : sumOfRemapped(*file, path, module_);
}

uint32_t SymbolTable::add(TypeSymbol type) {
  symbols_.types.push_back(std::move(type));
  return symbols_.types.size();
}

uint32_t SymbolTable::addArray(uint32_t element, uint64_t count) {
  TypeSymbol array = typeOf(TypeCode::Array, 0, symbols_.types[element - 1].size * count);
  array.element = element;
  array.count = count;
  return add(array);
}

uint32_t SymbolTable::countedArrayOf(const DIType *element, uint64_t headerBytes) {
  const uint32_t number = typeNumber(element);
  const uint32_t count = add(typeOf(TypeCode::Unsigned, stringIndex("size_t"), sizeof(uint64_t)));
  TypeSymbol block =
      typeOf(TypeCode::Struct, stringIndex(symbols_.strings[symbols_.types[number - 1].name] + "[]"), headerBytes);
  block.fields = {{stringIndex("count"), count, 8 * (headerBytes - sizeof(uint64_t))},
                  {0, addArray(number, 0), 8 * headerBytes}};
  return add(block);
}

uint32_t SymbolTable::typeNumber(const DIType *type) {
  if (!bareType(type))
    return 0;
  if (const uint32_t known = types_.lookup(type))
    return known;
  const uint32_t number = addType(*type);
  return types_[type] = number;
}

uint32_t SymbolTable::addType(const DIType &type) {
  if (bareType(&type) != &type)
    return addAlias(cast<DIDerivedType>(type));
  if (const auto *composite = dyn_cast<DICompositeType>(&type))
    return wrappedIn(*composite) ? addWrapper(*composite) : addComposite(*composite);
  const uint32_t name = stringIndex(type.getName());
  if (const auto *basic = dyn_cast<DIBasicType>(&type))
    return add(typeOf(codeOf(*basic, isX86_), name, bytesOf(basic)));
  const DIDerivedType *pointer = asPointer(&type);
  if (!pointer)
    return add(typeOf(TypeCode::Opaque, isa<DISubroutineType>(type) ? stringIndex("function") : name, bytesOf(&type)));
  TypeSymbol symbol = typeOf(TypeCode::Pointer, name, bytesOf(pointer));
  symbol.element = typeNumber(pointer->getBaseType());
  return add(symbol);
}

/// A typedef of a number keeps its name, such as uint32_t, and lends it to a struct that has none.
uint32_t SymbolTable::addAlias(const DIDerivedType &alias) {
  const uint32_t number = typeNumber(alias.getBaseType());
  TypeSymbol &type = symbols_.types[number - 1];
  if (alias.getTag() != dwarf::DW_TAG_typedef)
    return number;
  const bool isNumber = isa<DIBasicType>(bareType(&alias));
  if (isNumber && !isa_and_nonnull<DIType>(alias.getScope())) {
    TypeSymbol renamed = type;
    renamed.name = stringIndex(nameIn(alias.getScope(), alias.getName()));
    return add(renamed);
  }
  if (type.name == 0 && !type.is(TypeCode::Pointer) && !type.is(TypeCode::Array))
    type.name = stringIndex(nameIn(alias.getScope(), alias.getName()));
  return number;
}

/// It is used like what it holds, so it becomes that under its own name.
uint32_t SymbolTable::addWrapper(const DICompositeType &wrapper) {
  const uint32_t number = typeNumber(wrappedIn(wrapper));
  TypeSymbol renamed = symbols_.types[number - 1];
  renamed.name = stringIndex(nameIn(wrapper.getScope(), wrapper.getName()));
  return add(renamed);
}

/// A base needs fields, so a wrapper stays the class that it is.
uint32_t SymbolTable::baseNumber(const DIType *base) {
  const auto *record = dyn_cast<DICompositeType>(bareType(base));
  return record && wrappedIn(*record) ? addComposite(*record) : typeNumber(base);
}

uint32_t SymbolTable::addComposite(const DICompositeType &type) {
  if (const DIType *stored = typeInRawStorage(type); bareType(stored))
    return typeNumber(stored);
  if (type.getTag() == dwarf::DW_TAG_array_type && bareType(type.getBaseType())) {
    uint32_t number = typeNumber(type.getBaseType());
    for (unsigned index = type.getElements().size(); index-- > 0;) {
      const auto *range = dyn_cast<DISubrange>(type.getElements()[index]);
      const auto *count = range ? dyn_cast_if_present<ConstantInt *>(range->getCount()) : nullptr;
      number = addArray(number, count && !count->isNegative() ? count->getZExtValue() : 0);
    }
    return number;
  }
  const bool overlaps = type.getTag() == dwarf::DW_TAG_union_type || variantsOf(type);
  const TypeCode code = type.isForwardDecl()                              ? TypeCode::Opaque
                        : type.getTag() == dwarf::DW_TAG_enumeration_type ? TypeCode::Enum
                        : overlaps                                        ? TypeCode::Union
                                                                          : TypeCode::Struct;
  const std::string name = type.getName().empty() ? "" : nameIn(type.getScope(), type.getName());
  TypeSymbol symbol = typeOf(code, stringIndex(name), bytesOf(&type));
  symbol.alignment = type.getAlignInBytes();
  symbol.file = fileNumber(type.getFile(), working_);
  symbol.line = type.getLine();
  const std::string prefix = type.getFlags() & DINode::FlagEnumClass ? type.getName().str() + "::" : "";
  for (const DINode *element : type.getElements())
    if (const auto *value = dyn_cast_or_null<DIEnumerator>(element))
      symbol.enumerators.push_back(
          {stringIndex(prefix + value->getName().str()),
           (value->isUnsigned() ? value->getValue().zextOrTrunc(64) : value->getValue().sextOrTrunc(64))
               .getZExtValue()});
  const uint32_t number = add(symbol);
  if (code == TypeCode::Struct || code == TypeCode::Union)
    withoutFields_.emplace_back(&type, number);
  return number;
}

void SymbolTable::addFields(const DICompositeType &record, uint32_t number) {
  const DICompositeType *variants = variantsOf(record);
  std::vector<FieldSymbol> fields = variants ? fieldsOfEnum(*variants) : fieldsOfVec(record);
  // rustc gives every type an identifier of its own, where C++ has a mangled name and C none.
  const bool isRust = !record.getIdentifier().empty() && !record.getIdentifier().starts_with("_Z");
  for (const DINode *element : fields.empty() ? record.getElements() : DINodeArray()) {
    const DIDerivedType *field = asField(element);
    if (!field || isEmptyClass(field->getBaseType()) || (field->isBitField() && field->getName().empty()))
      continue;
    const StringRef name = field->getName().starts_with("_vptr$") ? "_vptr" : field->getName();
    const bool isBase = field->getTag() == dwarf::DW_TAG_inheritance;
    fields.push_back({stringIndex(isRust ? rustFieldName(name) : name),
                      isBase ? baseNumber(field->getBaseType()) : typeNumber(field->getBaseType()),
                      field->getOffsetInBits(),
                      field->isBitField() ? static_cast<uint32_t>(std::min<uint64_t>(field->getSizeInBits(), 128)) : 0,
                      isBase ? FieldSymbol::kBase : FieldSymbol::kMember});
  }
  for (const VirtualBase &base : virtualBasesOf(record, module_))
    if (!isEmptyClass(base.type))
      fields.push_back({0, baseNumber(base.type), 8 * base.offset, 0, FieldSymbol::kVirtualBase});
  symbols_.types[number - 1].fields = std::move(fields);
}

/// Debug information has it only where the source asked for one.
uint64_t SymbolTable::alignmentOf(uint32_t number) {
  TypeSymbol &type = symbols_.types[number - 1];
  if (type.alignment != 0)
    return type.alignment;
  type.alignment = 1;
  uint64_t wanted = type.is(TypeCode::Array)                                ? alignmentOf(type.element)
                    : type.is(TypeCode::Struct) || type.is(TypeCode::Union) ? 1
                                                                            : std::clamp<uint64_t>(type.size, 1, 16);
  for (const FieldSymbol &field : type.fields) {
    const uint64_t own = alignmentOf(field.type);
    if (field.bitSize == 0 && field.bitOffset / 8 % own != 0)
      return 1; // packed
    wanted = std::max(wanted, own);
  }
  return type.alignment = MinAlign(wanted, type.size);
}

format::VariableSymbol SymbolTable::variable(VariablePart part, uint64_t bytes) {
  format::VariableSymbol symbol{.size = bytes, .offset = part.offset};
  if (!part.variable)
    return symbol;
  const DIScope *scope = part.variable->getScope();
  if (const auto *global = dyn_cast<DIGlobalVariable>(part.variable);
      global && global->getStaticDataMemberDeclaration())
    scope = global->getStaticDataMemberDeclaration()->getScope();
  if (const auto *local = dyn_cast_or_null<DILocalScope>(scope))
    symbol.function = stringIndex(qualifiedName(*local->getSubprogram()));
  symbol.name = stringIndex(nameIn(scope, part.variable->getName()));
  symbol.type = typeNumber(part.variable->getType());
  symbol.file = fileNumber(part.variable->getFile(), working_);
  symbol.line = part.variable->getLine();
  return symbol;
}

std::vector<uint8_t> SymbolTable::finish() {
  while (!withoutFields_.empty()) {
    const auto [record, number] = withoutFields_.back();
    withoutFields_.pop_back();
    addFields(*record, number);
  }
  for (uint32_t number = 1; number <= symbols_.types.size(); ++number)
    alignmentOf(number);
  return format::encodeSymbols(std::move(symbols_));
}

} // namespace memreel::instrument
