#include "instrument/recording/compile_cost.h"

#include "instrument/llvm_versions.h"
#include "instrument/recording/operations.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace memreel::instrument {
namespace {

constexpr unsigned kLongRunCalls = 96;
/// The quick passes give each variable bytes of its own, even where lifetimes would let two share them.
constexpr uint64_t kMostUnsharedBytes = 32U << 10;
constexpr uint64_t kMostVariablesTimesBlocks = 20'000;

/// The backend's work on where variables live grows with variables times blocks, and recording multiplies the blocks.
/// The trace has its own description of the variables, and the plain body keeps a debugger's.
void dropVariableLocationsIfCostly(Function &function) {
  SmallVector<VariableRecord *> records;
  DenseSet<const DILocalVariable *> variables;
  for (Instruction &instruction : instructions(function)) {
    for (VariableRecord &record : recordsAt(instruction)) {
      if (record.isDbgDeclare())
        continue;
      records.push_back(&record);
      variables.insert(record.getVariable());
    }
  }
  if (variables.size() * function.size() > kMostVariablesTimesBlocks)
    for (VariableRecord *record : records)
      record->eraseFromParent();
}

} // namespace

DenseSet<BasicBlock *> arrivalsInStraightCode(const Plan &plan) {
  if (plan.points.size() < kLongRunCalls)
    return {};
  const DominatorTree dominators(plan.function);
  const LoopInfo loops(dominators);
  DenseSet<BasicBlock *> arrivals;
  DenseMap<BasicBlock *, unsigned> callsUpTo;
  unsigned longestRun = 0;
  for (BasicBlock *block : drop_begin(plan.blocks)) {
    unsigned calls = callsUpTo.lookup(dominators[block]->getIDom()->getBlock());
    if (const auto *point = plan.points.find(block);
        point != plan.points.end() && point->second.result && !loops.getLoopFor(block)) {
      arrivals.insert(block);
      ++calls;
    }
    callsUpTo[block] = calls;
    longestRun = std::max(longestRun, calls);
  }
  return longestRun >= kLongRunCalls ? arrivals : DenseSet<BasicBlock *>();
}

void chooseBackendEffort(const Plan &plan, bool hasStraightCode) {
  if (!hasStraightCode || any_of(plan.points, [](const auto &point) { return point.second.polls; }))
    return;
  uint64_t bytes = 0;
  for (const Instruction &instruction : plan.function.getEntryBlock())
    if (isStackVariable(&instruction))
      bytes += cast<AllocaInst>(instruction).getAllocationSize(plan.layout)->getKnownMinValue();
  if (bytes > kMostUnsharedBytes)
    return;
  plan.function.removeFnAttr(Attribute::OptimizeForSize);
  plan.function.removeFnAttr(Attribute::MinSize);
  plan.function.addFnAttr(Attribute::OptimizeNone);
}

void spareTheBackend(const Plan &plan) {
  // The register allocator would spill these anyway, after trying to split each around every call.
  for (const auto &[value, users] : plan.slice)
    if (auto *instruction = dyn_cast<Instruction>(value); instruction && plan.reloaded.contains(value))
      DemoteRegToStack(*instruction, /*VolatileLoads=*/true);
  dropVariableLocationsIfCostly(plan.function);
}

} // namespace memreel::instrument
