#include "instrument/symbols/virtual_bases.h"

#include "instrument/symbols/debug_info.h"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace memreel::instrument {
namespace {

constexpr uint64_t kEntryBytes = 8;

std::optional<int64_t> numberIn(const Constant *entry) {
  if (isa_and_nonnull<ConstantPointerNull>(entry))
    return 0;
  const auto *cast = dyn_cast_or_null<ConstantExpr>(entry);
  const auto *number = cast ? dyn_cast<ConstantInt>(cast->getOperand(0)) : nullptr;
  return number ? std::optional(number->getSExtValue()) : std::nullopt;
}

/// A table has offsets, then the distance back to the object's start, then its type. Objects point just past that.
unsigned addressPointOf(const Constant &table) {
  unsigned index = 0;
  while (numberIn(table.getAggregateElement(index)))
    ++index;
  const Constant *next = table.getAggregateElement(index);
  return index + (next && next->getName().starts_with("_ZTI"));
}

/// The entry `back` places before where the part of the object at `offset` points.
std::optional<int64_t> entryFor(const Constant &tables, uint64_t offset, uint64_t back) {
  for (unsigned index = 0; const Constant *table = tables.getAggregateElement(index); ++index)
    if (const unsigned point = addressPointOf(*table);
        back > 2 && point >= back && numberIn(table->getAggregateElement(point - 2)) == -static_cast<int64_t>(offset))
      return numberIn(table->getAggregateElement(point - back));
  return std::nullopt;
}

void gather(const DIType *part, uint64_t offset, const Constant &tables, std::vector<VirtualBase> &found) {
  const auto *record = dyn_cast_or_null<DICompositeType>(bareType(part));
  for (const DINode *element : record ? record->getElements() : DINodeArray()) {
    const auto *edge = dyn_cast_or_null<DIDerivedType>(element);
    if (!edge || edge->getTag() != dwarf::DW_TAG_inheritance)
      continue;
    const DIType *base = bareType(edge->getBaseType());
    if (!edge->isVirtual()) {
      gather(base, offset + edge->getOffsetInBits() / 8, tables, found);
      continue;
    }
    // For a virtual base, these are bytes.
    const std::optional<int64_t> distance = entryFor(tables, offset, edge->getOffsetInBits() / kEntryBytes);
    if (!base || !distance || any_of(found, [&](const VirtualBase &known) { return known.type == base; }))
      continue;
    found.push_back({base, offset + *distance});
    gather(base, offset + *distance, tables, found);
  }
}

} // namespace

std::vector<VirtualBase> virtualBasesOf(const DICompositeType &record, const Module &module) {
  StringRef mangled = record.getIdentifier();
  const GlobalVariable *tables =
      mangled.consume_front("_ZTS") ? module.getNamedGlobal(("_ZTV" + mangled).str()) : nullptr;
  std::vector<VirtualBase> found;
  if (tables && tables->hasInitializer())
    gather(&record, 0, *tables->getInitializer(), found);
  return found;
}

} // namespace memreel::instrument
