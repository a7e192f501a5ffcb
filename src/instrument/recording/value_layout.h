// How LLVM values lie in a recipe's registers.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <optional>

namespace memreel::instrument {

struct LaneShape {
  uint32_t bits = 0;
  uint32_t lanes = 0;
};

/// For scalars and vectors that the lanewise operations can take.
std::optional<LaneShape> laneShapeOf(llvm::Type *type, const llvm::DataLayout &layout);

/// Zero for a type that registers cannot hold. The members of an aggregate each start a word.
uint32_t wordsOf(llvm::Type *type, const llvm::DataLayout &layout);

/// The word at which `extractvalue` with these indices starts.
uint32_t memberWord(llvm::Type *aggregate, llvm::ArrayRef<unsigned> indices, const llvm::DataLayout &layout);

/// Whether registers hold the same bytes as memory does. Not so for i1, or vectors of odd or tiny lanes.
bool isDense(llvm::Type *type, const llvm::DataLayout &layout);

/// Values of whole words each which, stored one after the other, give `value` as registers hold it.
llvm::SmallVector<llvm::Value *, 2> registerForm(llvm::IRBuilderBase &builder, llvm::Value *value);

/// The words of a constant, unless they are only known at link time.
std::optional<llvm::SmallVector<uint64_t, 4>> literalWords(llvm::Constant *constant, const llvm::DataLayout &layout);

/// `value` as an integer of its width. It is no aggregate.
llvm::Value *asInteger(llvm::IRBuilderBase &builder, llvm::Value *value);

inline const llvm::DataLayout &layoutOf(const llvm::IRBuilderBase &builder) {
  return builder.GetInsertBlock()->getModule()->getDataLayout();
}

} // namespace memreel::instrument
