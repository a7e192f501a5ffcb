// One function's debug information, checked and ready to run beside its recipe.
#pragma once

#include "format/debug_info.h"
#include "names/type_table.h"
#include "replay/program.h"

namespace memreel::debugger {

inline constexpr uint32_t kNoInstruction = UINT32_MAX;

struct FunctionInfo {
  /// Throws Error if `encoded` does not fit the recipe. It is empty for a module of format 1.
  FunctionInfo(const replay::FunctionEntry &entry, const replay::Module &itsModule,
               const names::ModuleSymbols &itsSymbols, std::span<const uint8_t> encoded);
  FunctionInfo(const FunctionInfo &) = delete;
  FunctionInfo &operator=(const FunctionInfo &) = delete;

  const SourceLocation &start() const { return module.location(code.recipe.location); }
  std::span<const format::DebugAction> actionsBefore(uint32_t instruction) const {
    return {debug.actions.data() + firstActions[instruction], debug.actions.data() + firstActions[instruction + 1]};
  }
  uint32_t indexOf(const format::DebugAction &action) const { return &action - debug.actions.data(); }
  /// The last statement that starts at or before the instruction, or null.
  const format::DebugAction *statementAt(uint32_t instruction) const;
  /// The first call at this location, or kNoInstruction.
  uint32_t callAt(const SourceLocation *location) const;
  /// The scope of the function, inlined or not, that a scope belongs to.
  uint32_t functionScopeOf(uint32_t scope) const;
  /// Instructions from the one to the other, both included, hold every way between the two.
  std::pair<uint32_t, uint32_t> reachOf(uint32_t from, uint32_t to) const;
  /// The actions that may run on some way from one instruction to another, either of which may be kNoInstruction.
  std::span<const format::DebugAction> actionsBetween(uint32_t from, uint32_t to) const;

  uint32_t id;
  std::span<const uint64_t> linked;
  const replay::Module &module;
  const replay::FunctionCode &code;
  const names::ModuleSymbols &symbols;
  format::FunctionDebugInfo debug;

  replay::Function operations;                      // `debug.operations`, as replay::evaluate takes them
  std::vector<uint32_t> firstActions;               // for each instruction, and then the end
  std::vector<std::pair<uint32_t, uint32_t>> loops; // the targets and the instructions of backward jumps
  std::vector<bool> opensLoop; // for each instruction, whether it leads from a loop's top to a tick
  /// For each action: it is a statement that takes up a line again, with no jump since that line began.
  std::vector<bool> resumesLine;
  std::vector<const SourceLocation *> firstStatements; // for the scope of each function
  std::vector<std::vector<uint32_t>> piecesByVariable;
  std::vector<std::vector<uint32_t>> variablesByScope;

private:
  bool isSound() const;
  bool isSound(const format::DebugAction &action) const;
  void findLoops();
  void classifyStatements();
};

} // namespace memreel::debugger
