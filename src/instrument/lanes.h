// Describes the intrinsics that access memory lane by lane, so that one piece of code serves them all.
#pragma once

#include <llvm/IR/Instruction.h>

#include <optional>

namespace memreel::instrument {

struct LaneOperands {
  bool isLoad;
  llvm::Value *data;              // the vector loaded or stored
  llvm::Value *pointer;           // the base address, or a vector of addresses
  llvm::Value *mask;              // a vector whose sign bits count, an integer with a bit a lane, or null for all
  llvm::Value *indices = nullptr; // signed offsets from the base, in units of `scale` bytes
  llvm::Value *scale = nullptr;
  bool packed = false; // only active lanes take room in memory
};

/// The operands of a masked, gathering, scattering, expanding or compressing intrinsic; nothing for anything else.
std::optional<LaneOperands> laneOperandsOf(const llvm::Instruction &instruction);

} // namespace memreel::instrument
