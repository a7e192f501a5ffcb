#include "debugger/execution/function_info.h"

#include "format/limits.h"
#include "replay/recipe_check.h"

#include <algorithm>

namespace memreel::debugger {
namespace {

using format::ActionKind;
using format::DebugAction;
using format::Opcode;

template <class Visit>
void forEachTarget(const format::Recipe &recipe, const format::Instruction &instruction, const Visit &visit) {
  if (instruction.opcode == Opcode::Jump || instruction.opcode == Opcode::Branch)
    visit(instruction.target);
  for (uint32_t i = 1; instruction.opcode == Opcode::Switch && i < instruction.list.count; i += 2)
    visit(recipe.lists[instruction.list.first + i]);
}

} // namespace

FunctionInfo::FunctionInfo(const replay::FunctionEntry &entry, const replay::Module &itsModule,
                           const names::ModuleSymbols &itsSymbols, std::span<const uint8_t> encoded)
    : id(entry.definition.id), linked(entry.constants), module(itsModule),
      code(itsModule.function(entry.definition.index)), symbols(itsSymbols) {
  std::optional<format::FunctionDebugInfo> decoded =
      encoded.empty() ? format::FunctionDebugInfo() : format::decodeFunctionDebugInfo(encoded);
  if (decoded)
    debug = std::move(*decoded);
  if (!decoded || !isSound())
    replay::throwMalformed("debug information that does not fit its function");

  operations.recipe = &debug.operations;
  operations.constants = debug.operations.literals;
  for (const format::Instruction &instruction : debug.operations.instructions)
    operations.ops.emplace_back(replay::Op{instruction}).function = &operations;

  for (uint32_t instruction = 0, next = 0; instruction <= code.recipe.instructions.size(); ++instruction) {
    while (next < debug.actions.size() && debug.actions[next].instruction < instruction)
      ++next;
    firstActions.push_back(next);
  }
  piecesByVariable.resize(debug.variables.size());
  for (uint32_t piece = 0; piece < debug.pieces.size(); ++piece)
    piecesByVariable[debug.pieces[piece].variable].push_back(piece);
  variablesByScope.resize(debug.scopes.size());
  for (uint32_t variable = 0; variable < debug.variables.size(); ++variable)
    variablesByScope[debug.variables[variable].scope].push_back(variable);
  for (std::vector<uint32_t> &variables : variablesByScope)
    std::ranges::sort(variables, {}, [&](uint32_t variable) {
      return std::tuple(debug.variables[variable].argument - 1, debug.variables[variable].line, variable);
    });
  findLoops();
  classifyStatements();
}

bool FunctionInfo::isSound() const {
  if (debug.scopes.empty())
    return debug.variables.empty() && debug.pieces.empty() && debug.actions.empty();
  bool sound = debug.scopes[0].isFunction && linked.size() == code.recipe.linkedWords &&
               debug.operations.linkedWords == 0 &&
               std::ranges::is_sorted(debug.actions, {}, &DebugAction::instruction);
  for (uint32_t scope = 0; scope < debug.scopes.size(); ++scope)
    sound &= debug.scopes[scope].parent < std::max(scope, 1U) && debug.scopes[scope].resultType <= symbols.types.size();
  for (const format::DebugVariable &variable : debug.variables)
    sound &= variable.name < symbols.strings.size() && variable.type <= symbols.types.size() &&
             variable.scope < debug.scopes.size();
  for (const format::DebugPiece &piece : debug.pieces)
    sound &= piece.variable < debug.variables.size() && piece.home <= linked.size();
  format::ModuleRecipes withOneLocation;
  withOneLocation.locations.resize(1);
  return sound && replay::isSafeToRun(debug.operations, withOneLocation) &&
         std::ranges::all_of(debug.actions, [this](const DebugAction &action) { return isSound(action); });
}

bool FunctionInfo::isSound(const DebugAction &action) const {
  const auto areRegisters = [&](uint64_t first, uint64_t words) { return first + words <= debug.operations.registers; };
  const auto binds = [&](uint64_t words) {
    return action.target < debug.pieces.size() && areRegisters(action.source, words) &&
           areRegisters(debug.pieces[action.target].storage, words);
  };
  if (action.instruction >= code.recipe.instructions.size())
    return false;
  switch (action.kind()) {
  case ActionKind::Statement:
    return action.target < module.locations().size() && action.source < debug.scopes.size();
  case ActionKind::Capture: {
    const auto operand = format::Operand::decode(action.source);
    const uint64_t available = operand.kind() == format::Operand::Register ? code.recipe.registers
                               : operand.kind() == format::Operand::Linked ? linked.size()
                                                                           : 0;
    return areRegisters(action.target, action.size) && uint64_t{operand.index()} + action.size <= available;
  }
  case ActionKind::TakeResult:
    return areRegisters(action.target, action.size);
  case ActionKind::TakeAddress:
    return areRegisters(action.target, 1) && action.source < linked.size();
  case ActionKind::Compute:
    return action.source < debug.operations.instructions.size() &&
           debug.operations.instructions[action.source].opcode < Opcode::Load;
  case ActionKind::BindValue:
    return action.size <= format::kMaxValueBytes && binds(format::wordsFor(action.size));
  case ActionKind::BindAddress:
    return binds(1);
  case ActionKind::BindHome:
  case ActionKind::BindNothing:
  case ActionKind::BindUnseen:
    return action.target < debug.pieces.size();
  case ActionKind::Argument:
    return areRegisters(action.source, 1);
  case ActionKind::Print:
    return action.target <= static_cast<uint32_t>(format::PrintStyle::StreamUnknown);
  }
  return false;
}

void FunctionInfo::findLoops() {
  const std::vector<format::Instruction> &instructions = code.recipe.instructions;
  opensLoop.resize(instructions.size());
  for (uint32_t index = 0; index < instructions.size(); ++index)
    forEachTarget(code.recipe, instructions[index], [&](uint32_t target) {
      if (target > index)
        return;
      loops.emplace_back(target, index);
      for (uint32_t next = target; next < instructions.size() && !opensLoop[next]; ++next) {
        opensLoop[next] = true;
        if (format::takesOneTick(instructions[next].opcode))
          break;
      }
    });
}

void FunctionInfo::classifyStatements() {
  const std::vector<format::Instruction> &instructions = code.recipe.instructions;
  std::vector<bool> followsJump(instructions.size() + 1);
  for (uint32_t index = 0; index < instructions.size(); ++index) {
    forEachTarget(code.recipe, instructions[index], [&](uint32_t target) { followsJump[target] = true; });
    if (format::isControl(instructions[index].opcode))
      followsJump[index + 1] = true;
  }
  resumesLine.resize(debug.actions.size());
  firstStatements.resize(debug.scopes.size());
  std::map<std::pair<uint32_t, const SourceLocation *>, const SourceLocation *> lineStarts;
  for (uint32_t index = 0; index < instructions.size(); ++index) {
    if (followsJump[index])
      lineStarts.clear();
    for (const DebugAction &action : actionsBefore(index)) {
      if (action.kind() != ActionKind::Statement)
        continue;
      // The same column again is the next pass of a loop that has been unrolled.
      const SourceLocation *location = &module.location(action.target);
      resumesLine[indexOf(action)] =
          lineStarts.try_emplace({location->line, location->inlinedAt}, location).first->second != location;
      for (uint32_t scope = functionScopeOf(action.source); !firstStatements[scope];
           scope = functionScopeOf(debug.scopes[scope].parent))
        firstStatements[scope] = location;
    }
  }
}

const DebugAction *FunctionInfo::statementAt(uint32_t instruction) const {
  for (uint32_t next = instruction == kNoInstruction ? 0 : firstActions[instruction + 1]; next-- > 0;)
    if (debug.actions[next].kind() == ActionKind::Statement)
      return &debug.actions[next];
  return nullptr;
}

uint32_t FunctionInfo::callAt(const SourceLocation *location) const {
  const std::vector<format::Instruction> &instructions = code.recipe.instructions;
  const auto found = std::ranges::find_if(instructions, [&](const format::Instruction &instruction) {
    return instruction.opcode == Opcode::Call && &module.location(instruction.location) == location;
  });
  return found == instructions.end() ? kNoInstruction : static_cast<uint32_t>(found - instructions.begin());
}

uint32_t FunctionInfo::functionScopeOf(uint32_t scope) const {
  while (!debug.scopes[scope].isFunction)
    scope = debug.scopes[scope].parent;
  return scope;
}

/// Only a backward jump leads out of the instructions between the two and back, so they are widened over each loop that
/// they meet.
std::pair<uint32_t, uint32_t> FunctionInfo::reachOf(uint32_t from, uint32_t to) const {
  if (from == kNoInstruction || to == kNoInstruction || (debug.flags & format::kReturnsTwice))
    return {0, code.recipe.instructions.size() - 1};
  uint32_t first = std::min(from, to);
  uint32_t last = std::max(from, to);
  for (bool hasGrown = true; std::exchange(hasGrown, false);) {
    for (const auto &[top, jump] : loops) {
      if (jump < first || top > last || (top >= first && jump <= last))
        continue;
      first = std::min(first, top);
      last = std::max(last, jump);
      hasGrown = true;
    }
  }
  return {first, last};
}

std::span<const DebugAction> FunctionInfo::actionsBetween(uint32_t from, uint32_t to) const {
  const auto [first, last] = reachOf(from, to);
  return {debug.actions.data() + firstActions[first], debug.actions.data() + firstActions[last + 1]};
}

} // namespace memreel::debugger
