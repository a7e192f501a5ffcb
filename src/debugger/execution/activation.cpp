#include "debugger/execution/activation.h"

#include "replay/evaluate.h"
#include "replay/recipe_check.h"

#include <algorithm>

namespace memreel::debugger {

using format::ActionKind;
using format::DebugAction;

void Activation::reset(const FunctionInfo *called) {
  function = called;
  frameAddress = lastSequence = 0;
  entered.reset();
  instruction = scope = 0;
  location = nullptr;
  hasGap = hasStopped = false;
  registers.clear();
  knowledge.clear();
  bindings.clear();
}

void Activation::allocate() {
  registers.resize(function->debug.operations.registers);
  knowledge.resize(registers.size(), Knowledge::Unseen);
  bindings.resize(function->debug.pieces.size());
}

void Activation::compute(const replay::Op &op) {
  Knowledge least = Knowledge::Known;
  for (unsigned index = 0; index < op.operands.size(); ++index)
    if (op.operands[index].kind() == format::Operand::Register)
      for (uint32_t word = replay::wordsRead(op, index); word-- > 0;)
        least = std::max(least, knowledge[op.operands[index].index() + word]);
  if (least == Knowledge::Known)
    replay::evaluate(op, registers.data());
  std::fill_n(knowledge.begin() + op.result, replay::wordsWritten(op), least);
}

void Activation::bind(const DebugAction &action, uint32_t words, uint64_t tick) {
  Binding &binding = bindings[action.target];
  bool isSame = binding.kind == action.kind() && binding.sequence != 0 && !binding.isSkipped;
  const uint32_t storage = function->debug.pieces[action.target].storage;
  for (uint32_t word = 0; word < words; ++word) {
    isSame &=
        std::exchange(registers[storage + word], registers[action.source + word]) == registers[action.source + word];
    knowledge[storage + word] = knowledge[action.source + word];
  }
  // After a gap, the value may be older than this binding.
  const Assignment now{tick, binding.isSkipped ? nullptr : location ? location : &function->start()};
  binding = {++lastSequence, action.kind(), false, action.size, isSame ? binding.assignment : now};
}

void Activation::run(const DebugAction &action, const uint64_t *recipeRegisters, const CallResult &result,
                     uint64_t tick) {
  if (registers.empty())
    allocate();
  switch (action.kind()) {
  case ActionKind::Capture: {
    const auto operand = format::Operand::decode(action.source);
    const uint64_t *source = (operand.isConstant() ? function->linked.data() : recipeRegisters) + operand.index();
    for (uint32_t word = 0; word < action.size; ++word) {
      registers[action.target + word] = source[word];
      knowledge[action.target + word] = Knowledge::Known;
    }
    return;
  }
  case ActionKind::TakeResult:
    for (uint32_t word = 0; word < action.size; ++word) {
      const bool isKnown = result.knowledge == Knowledge::Known && word < result.words.size();
      registers[action.target + word] = isKnown ? result.words[word] : 0;
      knowledge[action.target + word] = isKnown ? Knowledge::Known : std::max(result.knowledge, Knowledge::Unseen);
    }
    return;
  case ActionKind::TakeAddress:
    registers[action.target] = frameAddress + function->linked[action.source];
    knowledge[action.target] = frameAddress != 0 ? Knowledge::Known : Knowledge::Unseen;
    return;
  case ActionKind::Compute:
    return compute(function->operations.ops[action.source]);
  case ActionKind::BindValue:
    return bind(action, format::wordsFor(action.size), tick);
  case ActionKind::BindAddress:
    return bind(action, 1, tick);
  default:
    return bind(action, 0, tick);
  }
}

void Activation::closeGap(uint32_t reached) {
  allocate();
  const auto skip = [&](uint32_t first, uint32_t words) {
    std::fill_n(knowledge.begin() + first, words, Knowledge::Skipped);
  };
  for (const DebugAction &action : function->actionsBetween(instruction, reached)) {
    if (action.kind() == ActionKind::Compute) {
      const replay::Op &op = function->operations.ops[action.source];
      skip(op.result, replay::wordsWritten(op));
    } else if (action.kind() == ActionKind::TakeAddress) {
      skip(action.target, 1);
    } else if (action.kind() == ActionKind::Capture || action.kind() == ActionKind::TakeResult) {
      skip(action.target, action.size);
    } else if (action.kind() >= ActionKind::BindValue && action.kind() <= ActionKind::BindUnseen) {
      bindings[action.target] = {.sequence = ++lastSequence, .isSkipped = true};
    }
  }
  instruction = reached;
  hasGap = false;
}

} // namespace memreel::debugger
