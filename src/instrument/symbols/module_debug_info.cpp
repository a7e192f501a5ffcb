#include "instrument/symbols/module_debug_info.h"

#include "instrument/recording/value_layout.h"
#include "instrument/symbols/function_debug_info.h"
#include "instrument/symbols/printing_calls.h"
#include "instrument/symbols/rust.h"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DebugInfo.h>

using namespace llvm;

namespace memreel::instrument {
namespace {

/// Contents are a second copy in the program's file, so of a large table only so much is kept.
constexpr uint64_t kMaxContentsBytes = 16U << 10;

/// Their fields do not tell what they hold.
constexpr StringRef kContainersWithNodes[] = {"std::map<",          "std::multimap<",  "std::set<",
                                              "std::multiset<",     "std::unordered_", "std::list<",
                                              "std::forward_list<", "std::variant<",   "hashbrown::raw::RawTable<"};

class ContentsWriter {
public:
  ContentsWriter(const DataLayout &layout, format::InitialContents &contents) : layout_(layout), contents_(contents) {}

  void write(const Constant &value, uint64_t offset) {
    Type *type = value.getType();
    if (value.isNullValue() || isa<UndefValue>(value))
      return;
    if (offset >= kMaxContentsBytes)
      return markUnknown(offset, layout_.getTypeAllocSize(type));
    if (const auto *data = dyn_cast<ConstantDataSequential>(&value))
      return put(data->getRawDataValues(), offset);
    if (isa<ConstantInt, ConstantFP>(value) && !type->isVectorTy()) {
      const APInt bits = isa<ConstantInt>(value) ? cast<ConstantInt>(value).getValue()
                                                 : cast<ConstantFP>(value).getValueAPF().bitcastToAPInt();
      return put({reinterpret_cast<const char *>(bits.getRawData()), layout_.getTypeStoreSize(type)}, offset);
    }
    if (!isa<ConstantStruct, ConstantArray>(value))
      return markUnknown(offset, layout_.getTypeAllocSize(type));
    for (const auto [index, member] : enumerate(value.operand_values())) {
      auto *record = dyn_cast<StructType>(type);
      write(*cast<Constant>(member),
            offset + (record ? layout_.getStructLayout(record)->getElementOffset(index).getFixedValue()
                             : index * layout_.getTypeAllocSize(member->getType()).getFixedValue()));
    }
  }

private:
  void put(StringRef bytes, uint64_t offset) {
    const StringRef kept = bytes.take_front(kMaxContentsBytes - offset);
    contents_.bytes.resize(offset);
    append_range(contents_.bytes, kept.bytes());
    if (kept.size() < bytes.size())
      markUnknown(offset + kept.size(), bytes.size() - kept.size());
  }

  void markUnknown(uint64_t offset, uint64_t size) {
    std::vector<uint64_t> &runs = contents_.unknown;
    if (!runs.empty() && (runs.end()[-2] + runs.back() == offset || runs.end()[-2] >= kMaxContentsBytes))
      runs.back() = offset + size - runs.end()[-2];
    else
      runs.insert(runs.end(), {offset, size});
  }

  const DataLayout &layout_;
  format::InitialContents &contents_;
};

} // namespace

DebugInfoBuilder::DebugInfoBuilder(const Module &module, ArrayRef<GlobalVariable *> globals, SymbolTable &table)
    : module_(module), table_(table) {
  for (const auto [index, variable] : enumerate(globals))
    addContents(*variable, index + 1);
}

std::optional<uint32_t> DebugInfoBuilder::addContents(const GlobalVariable &variable, uint32_t global) {
  if (!variable.hasDefinitiveInitializer())
    return std::nullopt;
  const DataLayout &layout = variable.getParent()->getDataLayout();
  format::InitialContents &contents = info_.contents.emplace_back(
      format::InitialContents{global, variable.isConstant(), 0, layout.getTypeAllocSize(variable.getValueType())});
  ContentsWriter(layout, contents).write(*variable.getInitializer(), 0);
  return info_.contents.size() - 1;
}

std::optional<uint32_t> DebugInfoBuilder::addLinked(const GlobalVariable &variable) {
  if (const uint8_t descriptor = descriptorOfStream(variable.getName())) {
    info_.contents.push_back({.descriptor = descriptor});
    return info_.contents.size() - 1;
  }
  return variable.isConstant() && variable.hasPrivateLinkage() ? addContents(variable, 0) : std::nullopt;
}

void DebugInfoBuilder::addDetail(const DICompositeType &type, StringRef name) {
  const DICompositeType *variants = variantsOf(type);
  if (!variants && none_of(kContainersWithNodes, [&](StringRef prefix) { return name.starts_with(prefix); }))
    return;
  format::TypeDetail detail{table_.typeNumber(&type)};
  if (!variants) {
    const auto add = [&](const Metadata *node) {
      if (const auto *parameter = dyn_cast_or_null<DITemplateTypeParameter>(node))
        detail.parameters.push_back(table_.typeNumber(parameter->getType()));
    };
    for (const DITemplateParameter *parameter : type.getTemplateParams()) {
      add(parameter);
      const auto *pack = dyn_cast<DITemplateValueParameter>(parameter);
      if (const auto *members = pack ? dyn_cast_or_null<MDTuple>(pack->getValue()) : nullptr)
        for_each(members->operands(), add);
    }
  } else {
    if (const DIDerivedType *tag = variants->getDiscriminator()) {
      detail.tagOffset = tag->getOffsetInBits() / 8;
      detail.tagSize = bytesOf(tag->getBaseType());
    }
    for (const DINode *element : variants->getElements()) {
      const auto *variant = cast<DIDerivedType>(element);
      const auto *tag = dyn_cast_or_null<ConstantInt>(variant->getDiscriminantValue());
      detail.variants.push_back({table_.stringIndex(variant->getName()), table_.typeNumber(variant->getBaseType()),
                                 tag != nullptr, tag ? tag->getValue().zextOrTrunc(64).getZExtValue() : 0});
    }
  }
  info_.details.push_back(std::move(detail));
}

/// A cast may name any type that the program's own code has, even if no variable does.
void DebugInfoBuilder::addNamedTypes() {
  DebugInfoFinder finder;
  finder.processModule(module_);
  for (const DIType *type : finder.types()) {
    const bool isAlias = type->getTag() == dwarf::DW_TAG_typedef;
    if ((!isAlias && !isa<DICompositeType>(type)) || type->getName().empty() || !bareType(type))
      continue;
    const std::string name = nameIn(type->getScope(), type->getName());
    if (const auto *composite = dyn_cast<DICompositeType>(type); composite && !composite->isForwardDecl())
      addDetail(*composite, name);
    if (StringRef(name).contains("::") && format::isLibrarySource(type->getFilename(), name))
      continue;
    const uint32_t number = table_.typeNumber(type);
    if (isAlias)
      info_.aliases.push_back({table_.stringIndex(name), number});
  }
}

void DebugInfoBuilder::addFunction(const Plan &plan, const BuiltRecipe &built, SourceTable &sources) {
  info_.functions.push_back(format::encodeFunctionDebugInfo(describeForDebugger(plan, built, sources, table_)));
  std::vector<format::LinkedContents> &literals = info_.literals.emplace_back();
  uint32_t word = 0;
  for (const Value *value : built.linked) {
    if (const auto *variable = dyn_cast<GlobalVariable>(value)) {
      const auto [entry, isNew] = literals_.try_emplace(variable);
      if (isNew)
        entry->second = addLinked(*variable);
      if (entry->second)
        literals.push_back({word, *entry->second});
    }
    word += wordsOf(value->getType(), plan.layout);
  }
}

std::vector<uint8_t> DebugInfoBuilder::finish() {
  addNamedTypes();
  std::vector<uint8_t> symbols = table_.finish();
  format::appendDebugInfo(symbols, std::move(info_));
  return symbols;
}

} // namespace memreel::instrument
