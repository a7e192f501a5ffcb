#include "instrument/symbols/function_symbols.h"

#include "format/abi.h"
#include "format/limits.h"
#include "instrument/recording/machine.h"
#include "instrument/recording/operations.h"
#include "instrument/recording/value_layout.h"

#include <llvm/ADT/BitVector.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace memreel::instrument {
namespace {

constexpr uint64_t kStackAlignment = 16;

/// The backend lets variables whose lifetimes do not meet share their bytes, so a reader has to know which one is
/// live at each source position.
class Lifetimes {
public:
  Lifetimes(const Plan &plan, SourceTable &sources) : plan_(plan), sources_(sources) {
    for (BasicBlock *block : plan.blocks)
      for (Instruction &instruction : *block)
        if (const Value *slot = markedBy(instruction))
          numbers_.try_emplace(slot, numbers_.size());
    if (numbers_.size() < 2)
      return;
    while (passOverBlocks(false)) {
    }
    passOverBlocks(true);
  }

  std::vector<uint32_t> runsOf(const Value *slot) const {
    const auto number = numbers_.find(slot);
    if (number == numbers_.end() || numbers_.size() < 2)
      return {};
    std::vector<uint32_t> bounds;
    bool inRun = false;
    for (const auto &[location, live] : atLocations_)
      if (std::exchange(inRun, live.test(number->second)) != live.test(number->second))
        bounds.push_back(location);
    return bounds.empty() ? std::vector<uint32_t>{0, 0} : bounds;
  }

private:
  static const Value *markedBy(const Instruction &instruction) {
    return instruction.isLifetimeStartOrEnd() ? cast<CallBase>(instruction).args().end()[-1]->stripPointerCasts()
                                              : nullptr;
  }

  void noteAt(const DebugLoc &location, const BitVector &live) {
    atLocations_[sources_.locationIndex(location.get(), plan_.function)] |= live;
  }

  /// Returns whether anything changed.
  bool passOverBlocks(bool notesLocations) {
    bool changed = false;
    for (BasicBlock *block : plan_.blocks) {
      BitVector live(numbers_.size());
      for (BasicBlock *from : predecessors(block))
        live |= atEnds_[from];
      if (const auto *point = plan_.points.find(block);
          notesLocations && point != plan_.points.end() && !point->second.result)
        noteAt(point->second.location, live);
      for (Instruction &instruction : *block) {
        if (const Value *slot = markedBy(instruction))
          live[numbers_.lookup(slot)] = cast<CallBase>(instruction).getIntrinsicID() == Intrinsic::lifetime_start;
        else if (notesLocations && plan_.stepAt(instruction))
          noteAt(instruction.getDebugLoc(), live);
      }
      changed |= std::exchange(atEnds_[block], live) != live;
    }
    return changed;
  }

  const Plan &plan_;
  SourceTable &sources_;
  DenseMap<const Value *, unsigned> numbers_;
  DenseMap<BasicBlock *, BitVector> atEnds_;
  std::map<uint32_t, BitVector> atLocations_;
};

/// Everything that lies at a fixed distance from the frame, with its size.
SmallVector<std::pair<Value *, uint64_t>> slotsOf(const Plan &plan) {
  SmallVector<std::pair<Value *, uint64_t>> slots;
  bool mayBeRealigned = Machine(plan.function).hasAvx || plan.function.hasFnAttribute("stackrealign");
  for (Instruction &instruction : plan.function.getEntryBlock()) {
    if (!isStackVariable(&instruction) || &instruction == plan.frame || instruction.use_empty())
      continue;
    auto &variable = cast<AllocaInst>(instruction);
    mayBeRealigned |= variable.getAlign() > kStackAlignment;
    slots.emplace_back(&variable, variable.getAllocationSize(plan.layout)->getKnownMinValue());
  }
  for (Argument &argument : plan.function.args())
    if (argument.hasByValAttr() && !mayBeRealigned && Machine(plan.function).isX86)
      slots.emplace_back(&argument, argument.getPassPointeeByValueCopySize(plan.layout));
  return slots;
}

std::vector<format::VariableSymbol> describeVariables(const Plan &plan, const FunctionVariables &variables,
                                                      BuiltRecipe &built, SourceTable &sources, SymbolTable &table) {
  std::vector<format::VariableSymbol> symbols;
  if (!plan.given.contains(plan.frame))
    return symbols;
  DenseMap<const Value *, uint32_t> linked;
  uint32_t word = 0;
  for (const Value *value : built.linked)
    linked[value] = std::exchange(word, word + wordsOf(value->getType(), plan.layout));
  const Lifetimes lifetimes(plan, sources);
  for (const auto &[slot, bytes] : slotsOf(plan)) {
    if (!linked.contains(slot)) {
      // With one missing, its bytes could be taken for another's.
      if (built.recipe.linkedWords + 5 > format::kMaxLiveWords)
        return {};
      linked[slot] = built.recipe.linkedWords++;
      built.linked.push_back(slot);
    }
    format::VariableSymbol &symbol = symbols.emplace_back(table.variable(variables.at(slot), bytes));
    if (!variables.at(slot).variable)
      symbol.type = table.typeNumber(variables.typeAt(slot));
    symbol.linked = linked[slot];
    symbol.live = lifetimes.runsOf(slot);
  }
  return symbols;
}

} // namespace

format::FunctionSymbols describeFunction(Plan &plan, const FunctionVariables &variables,
                                         const AllocationNotes &allocations, BuiltRecipe &built, SourceTable &sources,
                                         SymbolTable &table) {
  format::FunctionSymbols symbols{describeVariables(plan, variables, built, sources, table), {}};
  for (const auto [index, entry] : enumerate(plan.points)) {
    auto *call = dyn_cast_or_null<CallBase>(entry.second.result);
    if (!call)
      continue;
    format::AllocationSymbol symbol{.point = static_cast<uint32_t>(index)};
    const std::optional<Allocation> found = allocations.find(*call, symbol.wrappers);
    const StringRef holder = allocations.holders.find(*call, symbol.wrappers);
    uint32_t &flags = plan.steps[call].pointFlags;
    if (found && found->isReturned && !found->type)
      flags |= abi::kPointReturnsBlock;
    if (sources.isInLibrary(sources.locationIndex(call->getDebugLoc().get(), plan.function), symbol.wrappers))
      flags |= abi::kPointInLibrary;
    if (found)
      symbol.type =
          found->headerBytes ? table.countedArrayOf(found->type, found->headerBytes) : table.typeNumber(found->type);
    symbol.flags = (callsAllocator(*call) ? format::kAllocates : 0) |
                   (found && found->isArray && !found->headerBytes ? format::kArray : 0) |
                   (call->isIndirectCall() && call->getType()->isPointerTy() ? format::kIndirect : 0) |
                   (holder.empty() ? 0 : format::kHasHolder);
    symbol.holder = holder.empty() ? 0 : table.stringIndex(holder);
    if (symbol.type != 0 || symbol.flags != 0 || symbol.wrappers != 0)
      symbols.allocations.push_back(symbol);
  }
  return symbols;
}

} // namespace memreel::instrument
