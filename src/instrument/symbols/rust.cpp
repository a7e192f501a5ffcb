#include "instrument/symbols/rust.h"

#include "instrument/symbols/symbol_table.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstrTypes.h>

using namespace llvm;

namespace memreel::instrument {
namespace {

using format::TypeCode;

bool startsWithAny(StringRef text, std::initializer_list<StringRef> starts) {
  return any_of(starts, [&](StringRef start) { return text.starts_with(start); });
}

/// In bits, through nested structs.
std::optional<uint64_t> offsetOf(const DIType *type, std::initializer_list<StringRef> path) {
  uint64_t offset = 0;
  for (const StringRef name : path) {
    const auto *record = dyn_cast_or_null<DICompositeType>(type);
    if (!record)
      return std::nullopt;
    type = nullptr;
    for (const DINode *element : record->getElements())
      if (const DIDerivedType *field = asField(element); field && field->getName() == name) {
        offset += field->getOffsetInBits();
        type = field->getBaseType();
      }
  }
  return type ? std::optional(offset) : std::nullopt;
}

} // namespace

const DIType *firstTypeArgument(DITemplateParameterArray parameters) {
  return !parameters.empty() ? parameters[0]->getType() : nullptr;
}

std::optional<Allocation> rustAllocation(const CallBase &call) {
  std::optional<Allocation> found;
  for (const DILocation *at = call.getDebugLoc().get(); at && !call.doesNotReturn(); at = at->getInlinedAt()) {
    const DISubprogram &function = *at->getScope()->getSubprogram();
    if (!function.getFilename().ends_with(".rs"))
      break;
    const std::string name = nameIn(function.getScope(), function.getName());
    const bool isBox = name.starts_with("alloc::boxed::") &&
                       startsWithAny(function.getName(), {"new<", "new_in<", "new_uninit<", "new_uninit_in<"});
    if (isBox || name.starts_with("alloc::raw_vec::RawVec<"))
      return Allocation{.type = firstTypeArgument(function.getTemplateParams()), .isArray = !isBox};
    if (!startsWithAny(name, {"alloc::alloc::", "alloc::raw_vec::", "alloc::boxed::box_new_uninit"}))
      return found ? std::optional(Allocation{}) : std::nullopt;
    found = Allocation{.isReturned = true};
  }
  return found;
}

const DICompositeType *variantsOf(const DICompositeType &type) {
  for (const DINode *element : type.getElements())
    if (element && element->getTag() == dwarf::DW_TAG_variant_part)
      return dyn_cast<DICompositeType>(element);
  return nullptr;
}

StringRef rustFieldName(StringRef name) {
  StringRef number = name;
  return number.consume_front("__") && !number.empty() && all_of(number, isDigit) ? number : name;
}

/// A union of the variants that hold something, and of a tag whose values have the variants' names.
std::vector<format::FieldSymbol> SymbolTable::fieldsOfEnum(const DICompositeType &variants) {
  std::vector<format::FieldSymbol> fields;
  format::TypeSymbol tag{.code = static_cast<uint8_t>(TypeCode::Enum), .name = stringIndex("tag"), .alignment = 0};
  for (const DINode *element : variants.getElements()) {
    const DIDerivedType *variant = asField(element);
    if (!variant)
      continue;
    const uint32_t name = stringIndex(variant->getName());
    if (const auto *value = dyn_cast_or_null<ConstantInt>(variant->getDiscriminantValue()))
      tag.enumerators.push_back({name, value->getValue().zextOrTrunc(64).getZExtValue()});
    const auto *contents = dyn_cast<DICompositeType>(variant->getBaseType());
    if (contents && !contents->getElements().empty())
      fields.push_back({name, typeNumber(contents), variant->getOffsetInBits()});
  }
  if (const DIDerivedType *place = variants.getDiscriminator()) {
    tag.size = bytesOf(place->getBaseType());
    fields.insert(fields.begin(), {tag.name, add(tag), place->getOffsetInBits()});
  }
  return fields;
}

/// A Vec keeps its pointer several structs deep and without a type. Empty for anything else.
std::vector<format::FieldSymbol> SymbolTable::fieldsOfVec(const DICompositeType &record) {
  if (!record.getName().starts_with("Vec<") || nameIn(record.getScope(), "") != "alloc::vec::")
    return {};
  const DIType *element = firstTypeArgument(record.getTemplateParams());
  // Older releases have no `inner`.
  const auto inBuffer = [&](const char *name) {
    const auto offset = offsetOf(&record, {"buf", "inner", name});
    return offset ? offset : offsetOf(&record, {"buf", name});
  };
  const auto pointer = inBuffer("ptr");
  const auto capacity = inBuffer("cap");
  const auto length = offsetOf(&record, {"len"});
  if (!bareType(element) || !pointer || !capacity || !length)
    return {};
  const auto word = [&](TypeCode code, uint32_t name, uint32_t pointee) {
    return add({.code = static_cast<uint8_t>(code), .name = name, .size = 8, .alignment = 8, .element = pointee});
  };
  const uint32_t size = word(TypeCode::Unsigned, stringIndex("usize"), 0);
  return {{stringIndex("cap"), size, *capacity},
          {stringIndex("ptr"), word(TypeCode::Pointer, 0, typeNumber(element)), *pointer},
          {stringIndex("len"), size, *length}};
}

} // namespace memreel::instrument
