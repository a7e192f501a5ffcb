// The exact rules by which recipes compute what LLVM instructions do.
#pragma once

#include "instrument/recording/plan.h"

namespace memreel::instrument {

struct Input {
  llvm::Value *value = nullptr; // the instruction itself stands for its result so far
  uint32_t word = 0;
};

struct Operation {
  format::Instruction instruction; // `result` counts from the value's first word
  llvm::SmallVector<Input, 3> inputs;
  llvm::SmallVector<uint32_t, 0> list{};
};

/// Empty if there is no exact rule, and the result has to be logged.
llvm::SmallVector<Operation, 2> operationsFor(llvm::Instruction &instruction);

enum class NaNBits : uint8_t {
  Matter,    // they can show in the result as anything but a NaN
  Ignored,   // the result is no floating-point value, and the same for all NaNs
  Passed,    // a NaN may become the result
  Generated, // the bits of a NaN result depend on the processor and on the order of the operands
};
NaNBits nanBitsIn(const llvm::Instruction &instruction);

/// A value as a constant distance from another. Recipes hold only the latter, as machine code does.
struct Displaced {
  llvm::Value *base;
  int64_t offset;
};
Displaced displacementOf(llvm::Value *value, const llvm::DataLayout &layout);

/// The mirror of an access is `offset` from that of `base`, so neighbours share the masking. For a stack variable,
/// it is relative to the frame's.
struct MirrorPlace : Displaced {
  bool inFrame;
};
MirrorPlace mirrorPlaceOf(llvm::Value *address, const Plan &plan);

inline bool isStackVariable(const llvm::Value *value) {
  const auto *variable = llvm::dyn_cast<llvm::AllocaInst>(value);
  return variable && variable->isStaticAlloca();
}

} // namespace memreel::instrument
