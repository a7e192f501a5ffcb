#include "instrument/recording/recipe_builder.h"

#include "format/limits.h"
#include "instrument/recording/hints.h"
#include "instrument/recording/operations.h"
#include "instrument/recording/plan_calls.h"
#include "instrument/recording/runtime_interface.h"
#include "instrument/recording/value_layout.h"

using namespace llvm;

namespace memreel::instrument {
namespace {

using format::Opcode;
using format::Operand;

constexpr Operand kFrameRegister(Operand::Register, 0);

std::string whyLogged(const Value &value) {
  const auto *instruction = dyn_cast<Instruction>(&value);
  if (!instruction || isa<AllocaInst>(value))
    return "stack address";
  const auto *call = dyn_cast<CallBase>(instruction);
  const bool isFast = isa<FPMathOperator>(value) && instruction->getFastMathFlags().any();
  const StringRef name = !call                 ? instruction->getOpcodeName()
                         : call->isInlineAsm() ? "inline assembly"
                                               : call->getCalledOperand()->getName();
  return ("no rule for " + Twine(isFast ? "fast-math " : "") + name).str();
}

class RecipeBuilder {
public:
  RecipeBuilder(const Plan &plan, SourceTable &sources)
      : plan_(plan), sources_(sources), recipe_(built_.recipe), counts_(plan.original.counts()) {}

  BuiltRecipe build() {
    recipe_.location = sources_.locationIndex(plan_.function);
    assignLastingRegisters();
    for (const auto [index, block] : enumerate(plan_.blocks)) {
      next_ = index + 1 < plan_.blocks.size() ? plan_.blocks[index + 1] : nullptr;
      addBlock(*block);
    }
    resolveTargets();
    for (const auto &[block, point] : plan_.points)
      addPoint(block, point);
    addHintsOfConstants();
    if (recipe_.registers > format::kMaxRegisters || recipe_.linkedWords + 4 > format::kMaxLiveWords)
      refuse(plan_.function, "it has too many values or refers to too many globals");
    built_.registers = std::move(registers_);
    built_.starts = std::move(starts_);
    return std::move(built_);
  }

private:
  uint32_t words(const Value *value) const { return wordsOf(value->getType(), plan_.layout); }

  uint32_t allocate(uint32_t count) {
    nextRegister_ += count;
    recipe_.registers = std::max(recipe_.registers, nextRegister_);
    return nextRegister_ - count;
  }

  /// Values that cross blocks keep their registers. The others share those above, which keeps frames small.
  void assignLastingRegisters() {
    registers_[plan_.frame] = allocate(1);
    for (Argument &argument : plan_.function.args())
      registers_[&argument] = allocate(words(&argument));
    recipe_.parameterWords = nextRegister_ - 1;
    for (const auto &[value, users] : plan_.slice) {
      auto *definition = dyn_cast<Instruction>(value);
      const auto isElsewhere = [&](const Instruction *user) { return user->getParent() != definition->getParent(); };
      if (definition && (isa<PHINode, LandingPadInst>(value) || plan_.reloaded.contains(value) ||
                         any_of(users, isElsewhere) || plan_.setsPhis.contains(value)))
        registers_[value] = allocate(words(value));
    }
    recipe_.firstLocal = nextRegister_;
  }

  uint32_t registerOf(Value *value) {
    const auto [entry, isNew] = registers_.try_emplace(value, 0);
    if (isNew)
      entry->second = allocate(words(value));
    return entry->second;
  }

  Operand constant(Value *value) {
    const auto [entry, isNew] = constants_.try_emplace(value);
    if (!isNew)
      return entry->second;
    if (const auto literal = isa<Constant>(value) ? literalWords(cast<Constant>(value), plan_.layout) : std::nullopt) {
      entry->second = Operand(Operand::Literal, recipe_.literals.size());
      append_range(recipe_.literals, *literal);
    } else {
      entry->second = Operand(Operand::Linked, recipe_.linkedWords);
      recipe_.linkedWords += words(value);
      built_.linked.push_back(value);
    }
    return entry->second;
  }

  Operand number(int64_t value) {
    return constant(ConstantInt::getSigned(Type::getInt64Ty(plan_.function.getContext()), value));
  }

  void add(format::Instruction instruction) {
    instruction.location = sources_.locationIndex(location_, plan_.function);
    if (instruction.opcode >= Opcode::Load)
      instruction.counted = std::min<uint32_t>(std::exchange(uncounted_, 0), UINT16_MAX);
    if (instruction.opcode >= Opcode::Load) {
      for (format::Hint &hint : hintsForTick_)
        hint.instruction = recipe_.instructions.size();
      append_range(recipe_.hints, std::exchange(hintsForTick_, {}));
    }
    recipe_.instructions.push_back(instruction);
  }

  Operand sum(Operand left, Operand right, std::optional<uint32_t> into) {
    const uint32_t result = into ? *into : allocate(1);
    add({.opcode = Opcode::Add, .bits = 64, .fromBits = 64, .lanes = 1, .result = result, .operands = {left, right}});
    return {Operand::Register, result};
  }

  /// If the value has to be computed, that is done `into` the given register.
  Operand operandOf(Value *value, std::optional<uint32_t> into = std::nullopt) {
    const auto [base, offset] = displacementOf(value, plan_.layout);
    const Operand found = isStackVariable(base) ? sum(kFrameRegister, constant(base), into)
                          : isa<Constant>(base) ? constant(base)
                                                : Operand(Operand::Register, registerOf(base));
    return offset == 0 ? found : sum(found, number(offset), into);
  }

  void assign(uint32_t result, Operand from, uint32_t count) {
    if (from != Operand(Operand::Register, result))
      add({.opcode = Opcode::Move, .size = count, .result = result, .operands = {from}});
  }

  template <class Entries>
  format::List addList(const Entries &entries) {
    const format::List list{static_cast<uint32_t>(recipe_.lists.size()), static_cast<uint32_t>(entries.size())};
    append_range(recipe_.lists, entries);
    return list;
  }

  void addBlock(BasicBlock &block) {
    nextRegister_ = recipe_.firstLocal;
    starts_[&block] = recipe_.instructions.size();
    for (Instruction &instruction : block) {
      location_ = instruction.getDebugLoc().get();
      uncounted_ += counts_.lookup(&instruction);
      if (const auto hints = plan_.hints.find(&instruction); hints != plan_.hints.end())
        for (const PlannedHint &hint : hints->second)
          addHint(hint);
      if (const Step *step = plan_.stepAt(instruction))
        addStep(instruction, *step);
      else if (plan_.slice.contains(&instruction) && !plan_.given.contains(&instruction) && !isa<PHINode>(instruction))
        addOperations(instruction);
      built_.ends[&instruction] = recipe_.instructions.size();
    }
    addTerminator(*block.getTerminator());
  }

  void addHint(const PlannedHint &planned) {
    format::Hint hint{0, planned.kind, planned.a, planned.b, planned.c};
    if (hint.hasOperand())
      hint.a = operandOf(planned.value).encoded();
    else if (planned.value && !plan_.given.contains(plan_.frame))
      return;
    else if (planned.value)
      hint.a = constant(planned.value).index();
    hint.instruction = recipe_.instructions.size();
    (planned.waitsForTick ? hintsForTick_ : recipe_.hints).push_back(hint);
  }

  void addHintsOfConstants() {
    for (Value *value : built_.linked) {
      const uint32_t word = constants_.lookup(value).index();
      if (const auto *variable = dyn_cast<AllocaInst>(value))
        recipe_.hints.push_back(
            {0, format::HintKind::Local, word, variable->getAllocationSize(plan_.layout)->getKnownMinValue()});
      else if (const std::optional<uint64_t> bytes = boundsOfGlobal(*value, plan_.layout))
        recipe_.hints.push_back({0, format::HintKind::Global, word, *bytes});
    }
  }

  void addOperations(Instruction &instruction) {
    for (Operation &operation : operationsFor(instruction)) {
      for (const auto [index, input] : enumerate(operation.inputs))
        operation.instruction.operands[index] = operandOf(input.value).word(input.word);
      operation.instruction.result += registerOf(&instruction);
      if (!operation.list.empty())
        operation.instruction.list = addList(operation.list);
      add(operation.instruction);
    }
  }

  void addStep(Instruction &anchor, const Step &step) {
    format::Instruction out{.opcode = step.opcode, .flags = step.flags, .ahead = static_cast<uint8_t>(step.ahead)};
    if (step.extent)
      out.operands[2] = operandOf(step.extent);
    if (step.untracedCallee)
      out.target = 1 + sources_.calleeIndex(*step.untracedCallee);
    if (step.flags & format::kAtomic)
      out.bits = static_cast<uint8_t>(step.order);
    switch (step.opcode) {
    case Opcode::Load:
    case Opcode::Store:
      describeAccess(out, step);
      break;
    case Opcode::Predict:
    case Opcode::Pin:
      out.size = predictedBytes(step.value->getType(), plan_.layout);
      out.result = registerOf(step.value);
      out.immediate = static_cast<int32_t>(step.slot);
      out.target = step.opcode == Opcode::Predict ? sources_.stringIndex(whyLogged(*step.value)) : 0;
      break;
    case Opcode::Call:
      describeCall(out, anchor, step);
      break;
    case Opcode::Return:
      out.size = step.value ? words(step.value) : 0;
      out.operands[0] = out.size > 0 ? operandOf(step.value) : Operand();
      break;
    default:
      out.immediate = static_cast<int32_t>(step.note);
      out.operands[0] = step.address ? operandOf(step.address) : Operand();
      out.operands[1] = step.value ? operandOf(step.value) : Operand();
    }
    add(out);
  }

  void describeAccess(format::Instruction &out, const Step &step) {
    const MirrorPlace place = mirrorPlaceOf(step.address, plan_);
    out.operands[0] = place.inFrame ? kFrameRegister : operandOf(place.base);
    out.operands[1] = place.inFrame ? constant(place.base) : Operand();
    out.immediate = static_cast<int32_t>(place.offset);
    out.size = plan_.layout.getTypeStoreSize(step.value->getType());
    out.fromBits = step.isStreaming ? format::kStreaming : 0;
    if (step.opcode == Opcode::Store)
      out.operands[3] = operandOf(step.value);
    else
      out.result = step.extent ? allocate(words(step.value)) : registerOf(step.value);
  }

  void describeCall(format::Instruction &out, Instruction &anchor, const Step &step) {
    if (plan_.slice.contains(&anchor)) {
      out.result = registerOf(&anchor);
      out.size = words(&anchor);
    }
    if (!isa<CallBase>(anchor))
      return;
    auto &call = cast<CallBase>(anchor);
    SmallVector<uint32_t> arguments;
    for (const unsigned i : listedArguments(call, step.callKind)) {
      const uint32_t count = words(call.getArgOperand(i));
      const Operand argument = count > 0 ? operandOf(call.getArgOperand(i)) : Operand();
      for (uint32_t word = 0; word < count; ++word)
        arguments.push_back(argument.word(word).encoded());
    }
    out.list = addList(arguments);
    out.immediate = static_cast<int32_t>(step.callee);
    if (step.callKind == CallKind::Library)
      for (const format::PointerArgument &pointer : step.untracedCallee->pointers)
        out.immediate |= static_cast<int32_t>(pointer.position < 31 ? 1U << pointer.position : 0);
    if (step.callKind == CallKind::Announced) {
      out.operands[0] = operandOf(announcedTarget(call));
      out.immediate = signatureOf(call.getFunctionType(), call.getCallingConv(), call.getAttributes());
    }
  }

  auto neededPhis(BasicBlock *block) const {
    return make_filter_range(block->phis(), [this](PHINode &phi) { return plan_.slice.contains(&phi); });
  }

  /// Phis take their values all at once, so one that another reads is set last.
  void addPhiMoves(BasicBlock *from, BasicBlock *to) {
    SmallVector<std::pair<PHINode *, Value *>> plain;
    SmallVector<std::pair<PHINode *, uint32_t>> staged;
    for (PHINode &phi : neededPhis(to)) {
      Value *incoming = phi.getIncomingValueForBlock(from);
      const auto *source = dyn_cast<PHINode>(displacementOf(incoming, plan_.layout).base);
      if (source && source != &phi && source->getParent() == to) {
        const uint32_t stage = allocate(words(&phi));
        assign(stage, operandOf(incoming, stage), words(&phi));
        staged.emplace_back(&phi, stage);
      } else {
        plain.emplace_back(&phi, incoming);
      }
    }
    for (const auto &[phi, incoming] : plain)
      assign(registerOf(phi), operandOf(incoming, registerOf(phi)), words(phi));
    for (const auto &[phi, stage] : staged)
      assign(registerOf(phi), {Operand::Register, stage}, words(phi));
  }

  /// Targets are labels until every block has its place.
  uint32_t labelOf(BasicBlock *block) {
    labels_.push_back({block, 0});
    return labels_.size() - 1;
  }

  void addEdge(BasicBlock *from, BasicBlock *to, bool mayFallThrough) {
    addPhiMoves(from, to);
    // The end of a block needs an instruction of its own, to carry its count, its hints and what a debugger does there.
    const bool awaitsOperation =
        uncounted_ != 0 || (!recipe_.hints.empty() && recipe_.hints.back().instruction == recipe_.instructions.size());
    const bool hasOwnEnd =
        !awaitsOperation && from->getTerminator()->getNumSuccessors() > 1 && !isa<InvokeInst>(from->back());
    if (!mayFallThrough || to != next_ || (!hasOwnEnd && !to->getSinglePredecessor()))
      add({.opcode = Opcode::Jump, .target = labelOf(to)});
  }

  /// An edge with phis to set gets code of its own, after the branch.
  uint32_t labelOfEdge(BasicBlock *to, MapVector<BasicBlock *, uint32_t> &detours) {
    if (neededPhis(to).empty())
      return labelOf(to);
    const auto [entry, isNew] = detours.try_emplace(to, labels_.size());
    if (isNew)
      labels_.push_back({nullptr, 0});
    return entry->second;
  }

  void addTerminator(Instruction &last) {
    BasicBlock *block = last.getParent();
    MapVector<BasicBlock *, uint32_t> detours;
    SmallVector<uint32_t> cases;
    const auto addCase = [&](Constant *value, BasicBlock *target) {
      cases.append({constant(value).encoded(), labelOfEdge(target, detours)});
    };
    auto *branch = dyn_cast<BranchInst>(&last);
    if (branch && branch->isConditional()) {
      add({.opcode = Opcode::Branch,
           .operands = {operandOf(branch->getCondition())},
           .target = labelOfEdge(branch->getSuccessor(0), detours)});
      addEdge(block, branch->getSuccessor(1), detours.empty());
    } else if (branch || isa<InvokeInst>(last)) {
      addEdge(block, last.getSuccessor(0), true);
    } else if (auto *choice = dyn_cast<SwitchInst>(&last)) {
      for (const auto &option : choice->cases())
        addCase(option.getCaseValue(), option.getCaseSuccessor());
      add({.opcode = Opcode::Switch, .operands = {operandOf(choice->getCondition())}, .list = addList(cases)});
      addEdge(block, choice->getDefaultDest(), detours.empty());
    } else {
      if (auto *jump = dyn_cast<IndirectBrInst>(&last)) {
        for (BasicBlock *target : successors(jump))
          if (target->hasAddressTaken())
            addCase(BlockAddress::get(target), target);
        add({.opcode = Opcode::Switch, .operands = {operandOf(jump->getAddress())}, .list = addList(cases)});
      }
      add({.opcode = Opcode::Unreachable});
    }
    for (const auto [index, detour] : enumerate(detours)) {
      labels_[detour.second].second = recipe_.instructions.size();
      addEdge(block, detour.first, index + 1 == detours.size());
    }
  }

  void resolveTargets() {
    const auto resolve = [&](uint32_t &target) {
      const auto &[block, instruction] = labels_[target];
      target = block ? starts_[block] : instruction;
    };
    for (format::Instruction &instruction : recipe_.instructions) {
      if (instruction.opcode == Opcode::Jump || instruction.opcode == Opcode::Branch)
        resolve(instruction.target);
      if (instruction.opcode == Opcode::Switch)
        for (uint32_t i = 1; i < instruction.list.count; i += 2)
          resolve(recipe_.lists[instruction.list.first + i]);
    }
  }

  void addPoint(BasicBlock *block, const ResumePoint &point) {
    SmallVector<uint32_t> live;
    for (Value *value : point.live)
      for (uint32_t word = 0; word < words(value); ++word)
        live.push_back((registerOf(value) + word) | (plan_.loose.contains(value) ? format::kLooseRegister : 0));
    if (live.size() > format::kMaxLiveWords)
      refuse(plan_.function, "it keeps more than 8191 words alive at once");
    recipe_.points.push_back(
        {starts_[block], sources_.locationIndex(point.location.get(), plan_.function), addList(live)});
  }

  const Plan &plan_;
  SourceTable &sources_;
  BuiltRecipe built_;
  format::Recipe &recipe_;
  const InstructionCounts counts_;
  uint32_t uncounted_ = 0;
  std::vector<format::Hint> hintsForTick_;
  const DILocation *location_ = nullptr; // of what is being translated

  DenseMap<Value *, uint32_t> registers_;
  DenseMap<Value *, Operand> constants_;
  uint32_t nextRegister_ = 0;

  DenseMap<BasicBlock *, uint32_t> starts_;
  std::vector<std::pair<BasicBlock *, uint32_t>> labels_; // a block, or else an instruction
  BasicBlock *next_ = nullptr;
};

} // namespace

uint32_t predictedBytes(Type *type, const DataLayout &layout) {
  return type->isIntegerTy() && type->getIntegerBitWidth() <= 32 ? 4 : 8 * wordsOf(type, layout);
}

BuiltRecipe buildRecipe(const Plan &plan, SourceTable &sources) { return RecipeBuilder(plan, sources).build(); }

} // namespace memreel::instrument
