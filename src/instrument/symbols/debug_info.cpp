#include "instrument/symbols/debug_info.h"

#include "instrument/llvm_versions.h"

#include "format/symbols.h"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DebugProgramInstruction.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

using namespace llvm;

namespace memreel::instrument {
namespace {

bool isAlias(const DIType &type) {
  return is_contained({dwarf::DW_TAG_typedef, dwarf::DW_TAG_const_type, dwarf::DW_TAG_volatile_type,
                       dwarf::DW_TAG_restrict_type, dwarf::DW_TAG_atomic_type, dwarf::DW_TAG_template_alias},
                      type.getTag());
}

/// The part of its variable that the record's address holds, from its first byte on.
std::optional<uint64_t> offsetInMemory(VariableRecord &record, const Value &address) {
  const DIExpression &expression = *record.getExpression();
  if (record.isDbgDeclare())
    return partOffset(expression);
  const auto fragment = expression.getFragmentInfo();
  if (record.isDbgAssign()) {
    // Stores have such records too, but for the bytes that they write.
    const auto *slot = dyn_cast<AllocaInst>(&address);
    if (!slot || slot->getMetadata(LLVMContext::MD_DIAssignID) != record.getRawAssignID())
      return std::nullopt;
  } else if (!expression.startsWithDeref() || expression.getNumElements() != (fragment ? 4U : 1U)) {
    return std::nullopt;
  }
  return fragment ? fragment->OffsetInBits / 8 : 0;
}

/// The struct that `pointer` points at, if that fills the stack slot.
const DIType *wholePointee(const Value &address, const DIVariable &pointer) {
  const auto *slot = dyn_cast<AllocaInst>(&address);
  const DIDerivedType *type = slot ? asPointer(pointer.getType()) : nullptr;
  if (!type || !isa_and_nonnull<DICompositeType>(bareType(type->getBaseType())))
    return nullptr;
  const std::optional<TypeSize> size = slot->getAllocationSize(slot->getModule()->getDataLayout());
  return size && size->getKnownMinValue() == bytesOf(type->getBaseType()) ? type->getBaseType() : nullptr;
}

unsigned inliningDepth(const VariableRecord &record) {
  unsigned depth = 0;
  for (const DILocation *at = record.getDebugLoc().get(); at; at = at->getInlinedAt())
    ++depth;
  return depth;
}

} // namespace

const DIType *bareType(const DIType *type) {
  while (isa_and_nonnull<DIDerivedType>(type) && isAlias(*type))
    type = cast<DIDerivedType>(type)->getBaseType();
  return type;
}

const DIDerivedType *asPointer(const DIType *type) {
  const auto *derived = dyn_cast_or_null<DIDerivedType>(bareType(type));
  const auto tags = {dwarf::DW_TAG_pointer_type, dwarf::DW_TAG_reference_type, dwarf::DW_TAG_rvalue_reference_type};
  return derived && is_contained(tags, derived->getTag()) ? derived : nullptr;
}

uint64_t bytesOf(const DIType *type) {
  type = bareType(type);
  const uint64_t bytes = type ? type->getSizeInBits() / 8 : 0;
  return bytes == 0 && asPointer(type) ? sizeof(uint64_t) : bytes;
}

const DIDerivedType *asField(const DINode *element) {
  const auto *field = dyn_cast_or_null<DIDerivedType>(element);
  const bool isData =
      field && (field->getTag() == dwarf::DW_TAG_member || field->getTag() == dwarf::DW_TAG_inheritance);
  return isData && !field->isStaticMember() && !field->isVirtual() && bareType(field->getBaseType()) ? field : nullptr;
}

std::string nameIn(const DIScope *scope, StringRef name) {
  std::string full = name.str();
  for (; scope && !isa<DILocalScope>(scope); scope = scope->getScope()) {
    const auto *space = dyn_cast<DINamespace>(scope);
    if ((space ? !space->getExportSymbols() : isa<DIType>(scope)) && !scope->getName().empty())
      full.insert(0, scope->getName().str() + "::");
  }
  return withStringsShortened(full);
}

std::string withStringsShortened(std::string name) {
  static constexpr std::string_view kInFull[] = {
      "std::basic_string<char, std::char_traits<char>, std::allocator<char> >",
      "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >",
      "std::basic_string<char, std::__1::char_traits<char>, std::__1::allocator<char> >",
      "std::__1::basic_string<char, std::__1::char_traits<char>, std::__1::allocator<char> >"};
  for (const std::string_view spelling : kInFull)
    for (size_t at = 0; (at = name.find(spelling, at)) != std::string::npos;)
      name.replace(at, spelling.size() + name.substr(at + spelling.size(), 2).ends_with(" >"), "std::string");
  return name;
}

std::optional<uint64_t> partOffset(const DIExpression &expression) {
  const auto fragment = expression.getFragmentInfo();
  if (expression.getNumElements() != (fragment ? 3U : 0U))
    return std::nullopt;
  return fragment ? fragment->OffsetInBits / 8 : 0;
}

FunctionVariables::FunctionVariables(Function &function) {
  // Where an inlined function's variable was merged with its caller's, the caller's is the better name.
  DenseMap<const Value *, unsigned> depths;
  for (Instruction &instruction : instructions(function)) {
    for (VariableRecord &record : recordsAt(instruction)) {
      const DILocalVariable *variable = record.getVariable();
      const Value *value = record.isDbgAssign()                      ? record.getAddress()
                           : record.getNumVariableLocationOps() == 1 ? record.getVariableLocationOp(0)
                                                                     : nullptr;
      if (!value)
        continue;
      if (const auto offset = offsetInMemory(record, *value)) {
        const unsigned depth = inliningDepth(record);
        if (const auto [known, isNew] = depths.try_emplace(value, depth); isNew || depth < known->second) {
          known->second = depth;
          inMemory_[value] = {variable, *offset};
        }
      } else if (record.isDbgValue() && record.getExpression()->getNumElements() == 0) {
        if (!format::isInstalledFile(variable->getFilename()) && !format::isInstalledFile(variable->getDirectory()))
          inRegisters_.try_emplace(value, variable);
        if (const DIType *whole = wholePointee(*value, *variable))
          pointees_.try_emplace(value, whole);
      }
    }
  }
}

} // namespace memreel::instrument
