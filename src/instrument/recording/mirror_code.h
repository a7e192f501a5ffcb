// The code that keeps the mirror: a store beside each store, and a comparison beside each load.
#pragma once

#include "instrument/recording/machine.h"
#include "instrument/recording/plan.h"
#include "instrument/recording/runtime_interface.h"

namespace memreel::instrument {

/// For one segment.
class MirrorCode {
public:
  MirrorCode(const Plan &plan, const RuntimeInterface &runtime, const Machine &machine, llvm::Value *state)
      : plan_(plan), runtime_(runtime), machine_(machine), state_(state) {}

  /// For a Load, Store, Predict or Pin.
  void emit(llvm::Instruction &marker, const Step &step);

private:
  struct Piece {
    llvm::Value *value;
    uint32_t offset;
    uint32_t bytes;
  };

  llvm::Value *mirrorOf(llvm::IRBuilderBase &builder, llvm::Value *address);
  llvm::Value *slot(llvm::IRBuilderBase &builder, uint32_t offset) const;
  void addPieces(llvm::IRBuilderBase &builder, llvm::Value *value, llvm::SmallVectorImpl<Piece> &pieces) const;
  bool usesAssembly() const { return machine_.isX86 && !runtime_.options().forJit; }
  void logIfDifferent(llvm::Instruction &marker, const Piece &piece, llvm::Value *mirror, uint32_t ahead) const;
  void logIfNaN(llvm::Instruction &marker, llvm::Value *real, const Piece &piece, llvm::Value *mirror,
                uint32_t ahead) const;

  const Plan &plan_;
  const RuntimeInterface &runtime_;
  const Machine &machine_;
  llvm::Value *state_;
  llvm::SmallDenseMap<llvm::Value *, llvm::Value *> maskedBases_;
  llvm::Value *frameDistance_ = nullptr;
};

} // namespace memreel::instrument
