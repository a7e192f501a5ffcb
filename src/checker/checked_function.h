// A function of one process, prepared for the memory checker: its variables and its hints.
#pragma once

#include "checker/shadow.h"
#include "names/shapes.h"
#include "replay/program.h"

namespace memreel::checker {

class CheckedProcess;

/// One instance of a stack variable.
struct EndedVariable {
  Tag tag = 0;
  uint64_t start = 0;
  PackedPosition end{};
};

struct StackVariable {
  int64_t offset = 0; // from the frame
  uint64_t size = 0;
  uint32_t index = 0;                  // among the process's, for tags
  const names::Shape *shape = nullptr; // null for memory from `alloca`, or without symbols
  const SourceLocation *location = nullptr;
  bool hasScope = false; // hints say when it begins and ends
  mutable EndedVariable lastEnded{};
};

struct CheckedFunction {
  CheckedFunction(const replay::Function &function, CheckedProcess &process);

  std::span<const format::Hint> hintsOf(const replay::Op &operation) const {
    const size_t op = indexOf(operation);
    return hintStarts.empty() ? std::span<const format::Hint>()
                              : std::span(hints).subspan(hintStarts[op], hintStarts[op + 1] - hintStarts[op]);
  }
  size_t indexOf(const replay::Op &op) const { return &op - function.ops.data(); }
  const SourceLocation &locationOf(const replay::Op &op) const { return module.location(op.location); }
  /// The index in `variables` of the one that a constant is the distance to, if it is.
  std::optional<uint32_t> variableAt(format::Operand constant) const {
    const uint32_t found = constant.isConstant() ? variablesByConstant[constant.index()] : kNone;
    return found == kNone ? std::nullopt : std::optional(found);
  }

  /// The variable whose address an operation takes, or within which an access surely lies. Else kNone.
  uint32_t variableOf(const replay::Op &op) const { return variablesByOp[indexOf(op)]; }

  static constexpr uint32_t kNone = UINT32_MAX;

  const replay::Function &function;
  const replay::Module &module;
  std::vector<Shadow> constantShadows;
  std::vector<const StackVariable *> variables;
  std::vector<uint32_t> variablesByConstant;
  std::vector<uint32_t> variablesByOp;
  int64_t low = 0; // all the variables lie from here up to `high`
  int64_t high = 0;
  std::vector<format::Hint> hints; // those that happen, by instruction, with their operands linked
  std::vector<uint32_t> hintStarts;

private:
  void addVariables(CheckedProcess &process);
  void addHints();
  uint32_t findVariable(const replay::Op &op) const;
};

} // namespace memreel::checker
