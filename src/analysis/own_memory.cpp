#include "analysis/own_memory.h"

#include <algorithm>

namespace memreel::analysis {
namespace {

/// Temporaries have no names, and lie near the variables that do.
constexpr uint64_t kFrameBytes = 2048;

bool isInDeclaringFunction(const Context &context) {
  const SourceLocation *declared = context.declaration->location;
  for (const SourceLocation *at = context.site->location; declared && at; at = at->inlinedAt)
    if (at->function == declared->function)
      return true;
  return false;
}

} // namespace

bool OwnMemory::isOwn(const Context &context, uint32_t thread, uint64_t address) {
  const names::Declaration *declaration = context.declaration;
  if (declaration && declaration->kind != names::ObjectKind::Stack)
    return declaration->kind == names::ObjectKind::ThreadLocal;
  Stack &stack = stacks_[thread];
  if (declaration && (address < stack.low || address > stack.high) && isInDeclaringFunction(context))
    stack = {std::min(stack.low, address), std::max(stack.high, address)};
  return address + kFrameBytes >= stack.low && address <= stack.high + kFrameBytes;
}

} // namespace memreel::analysis
