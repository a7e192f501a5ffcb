#include "instrument/symbols/function_debug_info.h"

#include "format/limits.h"
#include "instrument/recording/operations.h"
#include "instrument/symbols/debug_values.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace memreel::instrument {
namespace {

using format::ActionKind;
using format::Opcode;

/// The stack slot in which the record's variable, or its fragment, has its place from the slot's first byte on.
const Value *slotOf(const VariableRecord &record) {
  if (isDeclaration(record))
    return partOffset(*record.getExpression()) ? record.getVariableLocationOp(0) : nullptr;
  const auto *slot = record.isDbgAssign() ? dyn_cast_or_null<AllocaInst>(record.getAddress()) : nullptr;
  return slot && slot->getMetadata(LLVMContext::MD_DIAssignID) == record.getRawAssignID() ? slot : nullptr;
}

class Describer {
public:
  Describer(const Plan &plan, const BuiltRecipe &built, SourceTable &sources, SymbolTable &table)
      : plan_(plan), built_(built), sources_(sources), table_(table), values_(plan, built, info_) {}

  format::FunctionDebugInfo describe() {
    addScope(*plan_.function.getSubprogram(), nullptr, 0);
    findHomes();
    values_.defineArguments();
    for (BasicBlock *block : plan_.blocks)
      addBlock(*block);
    addVariablesWithoutValues();
    // Bindings that only ever say "in memory" would make a variable depend on the past for no gain.
    erase_if(info_.actions, [&](const format::DebugAction &action) {
      return action.kind() == ActionKind::BindHome && !leavesHome_.contains(info_.pieces[action.target].variable);
    });
    info_.operations.instructions.emplace_back();
    if (plan_.function.callsFunctionThatReturnsTwice())
      info_.flags |= format::kReturnsTwice;
    if (any_of(plan_.steps, [](const auto &entry) { return entry.second.traits.switchesStacks; }))
      info_.flags |= format::kSwitchesStacks;
    return info_.operations.registers <= format::kMaxRegisters ? std::move(info_) : format::FunctionDebugInfo();
  }

private:
  using Instance = const DILocation *; // the call that a function was inlined for, or null

  uint32_t addScope(const DILocalScope &scope, Instance instance, uint32_t parent) {
    const auto *function = dyn_cast<DISubprogram>(&scope);
    const DISubroutineType *type = function ? function->getType() : nullptr;
    const DIType *result = type && type->getTypeArray().size() > 0 ? type->getTypeArray()[0] : nullptr;
    info_.scopes.push_back({parent, function != nullptr, table_.typeNumber(result)});
    if (function)
      functions_.emplace_back(function, instance);
    return scopes_[{&scope, instance}] = info_.scopes.size() - 1;
  }

  uint32_t scopeOf(const DILocalScope *scope, Instance instance) {
    scope = scope->getNonLexicalBlockFileScope();
    if (const auto known = scopes_.find({scope, instance}); known != scopes_.end())
      return known->second;
    if (const auto *block = dyn_cast<DILexicalBlockBase>(scope))
      return addScope(*scope, instance, scopeOf(block->getScope(), instance));
    return instance ? addScope(*scope, instance, scopeOf(instance->getScope(), instance->getInlinedAt())) : 0;
  }

  uint32_t variableOf(const DILocalVariable *variable, Instance instance) {
    const auto [entry, isNew] = variables_.try_emplace({variable, instance}, info_.variables.size());
    if (isNew) {
      const DIDerivedType *pointer = asPointer(variable->getType());
      info_.variables.push_back({table_.stringIndex(variable->getName()), table_.typeNumber(variable->getType()),
                                 scopeOf(variable->getScope(), instance), variable->getArg(), variable->getLine(),
                                 pointer && pointer->getTag() != dwarf::DW_TAG_pointer_type});
    }
    return entry->second;
  }

  /// A fragment that starts or ends inside a byte covers that whole byte.
  format::DebugPiece bytesOf(const VariableRecord &record) {
    const uint32_t variable = variableOf(record.getVariable(), record.getDebugLoc().getInlinedAt());
    const auto fragment = record.getExpression()->getFragmentInfo();
    if (!fragment)
      return {variable, 0, static_cast<uint32_t>(instrument::bytesOf(record.getVariable()->getType()))};
    const uint64_t first = fragment->OffsetInBits / 8;
    return {variable, static_cast<uint32_t>(first),
            static_cast<uint32_t>(divideCeil(fragment->OffsetInBits + fragment->SizeInBits, 8) - first)};
  }

  uint32_t pieceOf(format::DebugPiece piece) {
    const auto [entry, isNew] =
        pieces_.try_emplace({piece.variable, piece.offset, piece.size, piece.home}, info_.pieces.size());
    if (isNew)
      info_.pieces.push_back(piece);
    return entry->second;
  }

  void findHomes() {
    for (Instruction &instruction : instructions(plan_.function)) {
      for (const VariableRecord &record : recordsAt(instruction)) {
        const Value *slot = slotOf(record);
        const std::optional<uint32_t> home = slot ? values_.homeOf(slot) : std::nullopt;
        if (!home)
          continue;
        format::DebugPiece piece = bytesOf(record);
        residents_[slot].push_back(piece);
        piece.home = *home + 1;
        pieceOf(piece);
      }
    }
  }

  /// Whether the record's store has only just run, so that memory has the value.
  bool followsItsStore(const VariableRecord &record) const {
    return record.isDbgAssign() && !record.isKillAddress() && stored_.contains(record.getRawAssignID()) &&
           residents_.contains(getUnderlyingObject(record.getAddress()));
  }

  void bind(const VariableRecord &record) {
    if (const Value *slot = slotOf(record); slot && residents_.contains(slot))
      return;
    const uint32_t index = pieceOf(bytesOf(record));
    if (followsItsStore(record))
      return values_.addAction(ActionKind::BindHome, index);
    const auto fragment = record.getExpression()->getFragmentInfo();
    const bool splitsBytes = fragment && (fragment->OffsetInBits % 8 != 0 || fragment->SizeInBits % 8 != 0);
    DebugValues::Binding binding = splitsBytes ? DebugValues::Binding() : values_.evaluate(record);
    format::DebugPiece &piece = info_.pieces[index];
    if (binding.kind == ActionKind::BindValue && piece.size > format::kMaxValueBytes)
      binding = {};
    if (piece.storage == 0 && (binding.kind == ActionKind::BindValue || binding.kind == ActionKind::BindAddress))
      piece.storage =
          values_.allocate(piece.size > format::kMaxValueBytes ? 1 : std::max(format::wordsFor(piece.size), 1U));
    leavesHome_.insert(piece.variable);
    values_.addAction(binding.kind, index, binding.source, std::min(binding.bytes, piece.size));
  }

  /// A variable whose last store was removed is in memory again once that is written, or is given to a callee.
  void noteWrites(Instruction &instruction) {
    if (const MDNode *id = instruction.getMetadata(LLVMContext::MD_DIAssignID); id && !isa<AllocaInst>(instruction)) {
      stored_.insert(id);
      for (const VariableRecord *record : assignmentsBy(instruction))
        if (record->getFunction() == &plan_.function && followsItsStore(*record))
          values_.addAction(ActionKind::BindHome, pieceOf(bytesOf(*record)));
    } else if (isa<CallBase>(instruction) && !instruction.isLifetimeStartOrEnd()) {
      for (const Value *argument : cast<CallBase>(instruction).args())
        if (argument->getType()->isPointerTy())
          for (const format::DebugPiece &piece : residents_.lookup(getUnderlyingObject(argument)))
            values_.addAction(ActionKind::BindHome, pieceOf(piece));
    }
  }

  /// The backend makes no code of a jump to the next block, unless its own block had nothing else. So other debuggers
  /// do not stop at its line, which is mostly a closing brace.
  bool fallsThrough(const Instruction &instruction) const {
    const auto *jump = dyn_cast<BranchInst>(&instruction);
    const BasicBlock *block = instruction.getParent();
    if (!jump || jump->isConditional() || jump->getSuccessor(0) != block->getNextNode())
      return false;
    const auto wasSplitFrom = [&](const BasicBlock *before) { return !original_.contains(before->getTerminator()); };
    return block->sizeWithoutDebug() > 1 || any_of(predecessors(block), wasSplitFrom);
  }

  void addStatement(const Instruction &instruction) {
    const DILocation *location = instruction.getDebugLoc().get();
    // A jump that planning has added borrows the location of whatever followed it.
    const bool isOwn = isa<BranchInst>(instruction) ? original_.contains(&instruction)
                                                    : !isa<PHINode>(instruction) && !isStackVariable(&instruction) &&
                                                          !instruction.isLifetimeStartOrEnd();
    if (!location || location->getLine() == 0 || !isOwn || fallsThrough(instruction))
      return;
    const uint32_t scope = scopeOf(location->getScope(), location->getInlinedAt());
    const std::pair<uint32_t, uint32_t> statement(location->getLine(), scope);
    if (std::exchange(statement_, statement) != statement)
      values_.addAction(ActionKind::Statement, sources_.locationIndex(location, plan_.function), scope);
  }

  /// The marker of an access or a prediction may stand after records that refer to the value which it sets.
  bool completesEarlierInstruction(Instruction &instruction) const {
    const Step *step = plan_.stepAt(instruction);
    return step && step->opcode >= Opcode::Load && step->opcode <= Opcode::Pin;
  }

  void addBlock(BasicBlock &block) {
    statement_ = {};
    stored_.clear();
    values_.moveTo(built_.starts.lookup(&block));
    for (Instruction &instruction : block) {
      for (const VariableRecord &record : recordsAt(instruction))
        waiting_.push_back(&record);
      if (instruction.isDebugOrPseudoInst())
        continue;
      if (!block.isEntryBlock() && !completesEarlierInstruction(instruction) && !isa<PHINode>(instruction)) {
        for (const VariableRecord *record : waiting_)
          bind(*record);
        waiting_.clear();
        addStatement(instruction);
        noteWrites(instruction);
        values_.describePrinting(instruction);
      }
      const auto *invoke = dyn_cast<InvokeInst>(&instruction);
      if (invoke)
        values_.passToPhis(block, *invoke->getUnwindDest());
      values_.moveTo(built_.ends.lookup(&instruction));
      values_.define(instruction);
    }
    SmallPtrSet<BasicBlock *, 4> seen;
    for (BasicBlock *next : successors(&block))
      if (!next->isLandingPad() && seen.insert(next).second)
        values_.passToPhis(block, *next);
  }

  void addVariablesWithoutValues() {
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile
    for (size_t next = 0; next < functions_.size(); ++next) {
      const auto [function, instance] = functions_[next];
      for (const auto *node : function->getRetainedNodes())
        if (const auto *variable = dyn_cast<DILocalVariable>(node))
          if (scopes_.contains({variable->getScope()->getNonLexicalBlockFileScope(), instance}))
            variableOf(variable, instance);
    }
  }

  const Plan &plan_;
  const BuiltRecipe &built_;
  SourceTable &sources_;
  SymbolTable &table_;
  format::FunctionDebugInfo info_;
  DebugValues values_;
  const InstructionCounts original_ = plan_.original.counts();

  DenseMap<std::pair<const DILocalScope *, Instance>, uint32_t> scopes_;
  std::vector<std::pair<const DISubprogram *, Instance>> functions_;
  DenseMap<std::pair<const DILocalVariable *, Instance>, uint32_t> variables_;
  DenseMap<std::tuple<uint32_t, uint32_t, uint32_t, uint32_t>, uint32_t> pieces_;
  DenseMap<const Value *, SmallVector<format::DebugPiece, 1>> residents_; // of each stack slot
  DenseSet<uint32_t> leavesHome_;                                         // variables

  // Of the block that is being described.
  std::pair<uint32_t, uint32_t> statement_; // its line and scope
  SmallPtrSet<const Metadata *, 8> stored_; // the assignments so far
  SmallVector<const VariableRecord *> waiting_;
};

} // namespace

format::FunctionDebugInfo describeForDebugger(const Plan &plan, const BuiltRecipe &built, SourceTable &sources,
                                              SymbolTable &table) {
  return plan.function.getSubprogram() ? Describer(plan, built, sources, table).describe()
                                       : format::FunctionDebugInfo();
}

} // namespace memreel::instrument
