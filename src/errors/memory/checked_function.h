// A function of one process, prepared for the memory checker: its variables, its hints, and a compact form of its code.
#pragma once

#include "errors/memory/shadow.h"
#include "names/shapes.h"
#include "replay/program.h"

namespace memreel::errors {

class CheckedProcess;

struct StackVariable {
  int64_t offset = 0; // from the frame
  uint64_t size = 0;
  uint32_t index = 0;                  // among the process's, for tags
  const names::Shape *shape = nullptr; // null for memory from `alloca`, or without symbols
  const SourceLocation *location = nullptr;
  bool hasScope = false; // hints say when it begins and ends
  // The instance that ended last.
  mutable Tag lastEnded = 0;
  mutable uint64_t lastStart = 0;
  mutable PackedPosition lastEnd{};
};

/// The cases of the inner loop.
enum class Handler : uint8_t {
  Stop,    // the machine runs it
  General, // any operation without a tick
  Hinted,  // has hints, and then goes on as `unhinted`
  Move,
  Choose,
  Displace, // a 64-bit sum with a literal
  AddScaled,
  TakeAddress, // of the stack variable `target`
  Jump,
  Branch,
  Switch,
  Idle, // a tick that does nothing
  Load,
  Store,
  LoadLocal, // of the stack variable `target`, and within it
  StoreLocal,
  Scalar, // and above: one lane of at most 64 bits, with the opcode added to this
};

struct CheckedOp {
  Handler handler = Handler::Stop;
  Handler unhinted = Handler::Stop;
  uint16_t size = 0; // of an access
  uint32_t result = 0;
  format::Operand a;
  format::Operand b; // for a Store, the value
  uint32_t target = 0;
  int32_t offset = 0; // of an access, or the scale of an index
};

struct CheckedFunction {
  CheckedFunction(const replay::Function &function, CheckedProcess &process);

  std::span<const format::Hint> hintsAt(size_t op) const {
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

  static constexpr uint32_t kNone = UINT32_MAX;

  const replay::Function &function;
  const replay::Module &module;
  std::vector<CheckedOp> ops; // one for each of the function's
  std::vector<Shadow> constantShadows;
  std::vector<const StackVariable *> variables;
  std::vector<uint32_t> variablesByConstant;
  int64_t low = 0; // all the variables lie from here up to `high`
  int64_t high = 0;
  std::vector<format::Hint> hints; // those that happen, by instruction, with their operands linked
  std::vector<uint32_t> hintStarts;

private:
  void addVariables(CheckedProcess &process);
  void addHints();
  CheckedOp prepare(const replay::Op &op) const;
  void prepareAccess(const replay::Op &op, CheckedOp &prepared) const;
};

} // namespace memreel::errors
