// The ways through a function's operations.
#pragma once

#include "replay/program.h"

namespace memreel::replay {

/// Lists of operations, by the index of each operation.
struct ControlFlow {
  explicit ControlFlow(const Function &function);

  std::vector<std::vector<uint32_t>> successors;
  std::vector<std::vector<uint32_t>> predecessors;
};

inline constexpr uint32_t kNoOperation = UINT32_MAX;

/// For each operation, the nearest later one that every way on from it passes, or kNoOperation. Ways that end in a call
/// that never returns do not count, if there are others.
std::vector<uint32_t> findMeetingPoints(const Function &function);

/// For each operation, whether every way from it out of the function passes `goal`. A call that never returns is a way
/// out too.
std::vector<bool> findOperationsBoundFor(const Op &goal);
/// Whether the compiler knew that the call does not return.
bool neverReturns(const Op &call);

inline uint32_t indexOf(const Op &op) { return &op - op.function->ops.data(); }
inline bool leavesFunction(const Op &op) {
  return op.opcode == format::Opcode::Return || (op.opcode == format::Opcode::Call && (op.flags & format::kTail));
}
/// Calls of the C library have no address.
inline bool callsLibrary(const Op &call) { return !call.operands[0] && !(call.flags & format::kDirect); }

} // namespace memreel::replay
