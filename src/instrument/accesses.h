// Finds the memory accesses of a function. Log mode and recording share this, so they agree on what is one.
#pragma once

#include <llvm/ADT/SmallVector.h>
#include <llvm/IR/IRBuilder.h>

#include <cstdint>
#include <optional>

namespace memreel::instrument {

enum class AccessKind : uint8_t {
  Load,            // plain, volatile or atomic
  Store,           // plain, volatile or atomic
  AtomicUpdate,    // a read, then a write
  CompareExchange, // a read, then a write if it succeeded
  Copy,            // memcpy or memmove: the whole read, then the whole write
  Fill,            // memset
  LaneLoad,        // masked, gathering or expanding: one read per active lane, in lane order
  LaneStore,       // masked, scattering or compressing: one write per active lane, in lane order
};

/// What `instruction` does to memory, or nothing if it is no access that memreel traces: one in another address
/// space, of a swifterror slot, of size zero or a scalable type, or marked `!nosanitize`.
std::optional<AccessKind> classifyAccess(const llvm::Instruction &instruction);

/// Why `instruction` may touch memory unseen ("inline assembly", "address space 256", an intrinsic's name...).
/// Nothing for traced accesses, ordinary calls and instructions that leave the program's memory alone.
std::optional<std::string> untracedReason(const llvm::Instruction &instruction);

/// The bytes that storing `value` leaves in memory, as integers in rising address order: i64 each, but the last
/// may be narrower (i8 to i56). Padding is zero. `value` is not an aggregate.
llvm::SmallVector<llvm::Value *> memoryWords(llvm::IRBuilderBase &builder, llvm::Value *value);

/// Rewrites the accesses that cannot be traced as they stand. The load or store of a struct or array value becomes one
/// for each member, in rising address order, so that padding is never reported as accessed. `llvm.load.relative` and
/// NEON's structured accesses become plain ones.
void simplifyAccesses(llvm::Function &function);

/// The value that `update` leaves in memory. `builder` stands after it.
llvm::Value *valueAfterUpdate(llvm::IRBuilderBase &builder, llvm::AtomicRMWInst &update);

struct Lane {
  llvm::Value *active; // i1
  llvm::Value *address;
  llvm::Value *value; // a scalar; meaningless if the lane is not active
};

/// The lanes of a LaneLoad or LaneStore, generic or x86-specific. `builder` stands after `access`.
llvm::SmallVector<Lane> lanesOf(llvm::IRBuilderBase &builder, llvm::Instruction &access);

} // namespace memreel::instrument
