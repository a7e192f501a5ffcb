// What is to be done to one function. The recipe and the added code are both made from this, so that they agree.
#pragma once

#include "format/recipe.h"
#include "instrument/recording/instruction_counts.h"
#include "instrument/recording/library_calls.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ValueHandle.h>

#include <deque>

namespace memreel::instrument {

enum class CallKind : uint8_t {
  Quiet,     // of a function of this module that never leaves the reader's sight
  Direct,    // of any other that only this module's traced code calls
  Announced, // of anything else that may be traced
  Library,
};

/// Something that takes ticks.
struct Step {
  format::Opcode opcode = format::Opcode::Tick;
  uint8_t flags = 0;              // format::InstructionFlags
  llvm::WeakTrackingVH address{}; // of the access, or the target of a range
  llvm::WeakTrackingVH value{};   // loaded, stored, predicted, pinned or returned; a range's source or byte
  llvm::WeakTrackingVH extent{};  // whether a lane is active, or a range's length
  bool mayBeNaN = false;          // a stored value whose bits the reader may not know
  bool isStreaming = false;       // a non-temporal store
  format::MemoryOrder order{};    // of an atomic access
  format::Note note{};            // of a Tick, with `address` and `value`
  /// Of a Library or Announced call, and of the accesses and notes that stand for it. It is in Plan::callees.
  const format::Callee *untracedCallee = nullptr;

  CallKind callKind = CallKind::Library;
  CallTraits traits{};
  uint32_t pointFlags = 0; // abi::PointFlags
  uint32_t callee = 0;     // the recipe's index, for a Quiet or Direct call

  uint32_t ahead = 0;
  uint32_t slot = 0; // in the mirror, for a Predict or a Pin
};

struct ResumePoint {
  llvm::DebugLoc location;
  llvm::Value *result = nullptr; // of the call before it
  bool polls = false;
  bool landing = false;              // control may come by a jump, so the reader is always told afresh
  std::vector<llvm::Value *> live{}; // the result first, if it is needed
};

/// A format::Hint that has no place in a recipe yet.
struct PlannedHint {
  format::HintKind kind;
  llvm::Value *value = nullptr; // the operand or the variable, if the kind has one; else `a` stands there
  uint64_t b = 0;
  uint32_t c = 0;
  uint32_t a = 0;
  bool waitsForTick = false; // it belongs to the next operation that takes one
};

/// How a function meets its callers.
struct Role {
  uint32_t index = 0; // of its recipe
  bool internal = false;
  bool quiet = false;
  bool pollsOnEntry = false;
  uint32_t callsWithoutPoll = 0; // the longest chain of nested calls that starts with one of it and has no poll
};

struct Plan {
  Plan(llvm::Function &planned, Role itsRole)
      : function(planned), layout(planned.getParent()->getDataLayout()), role(itsRole) {}

  llvm::Function &function;
  const llvm::DataLayout &layout;
  Role role;
  OriginalInstructions original{function};

  /// Keyed by the call or return itself, or else by a marker that stands where the step's code will.
  llvm::DenseMap<llvm::Instruction *, Step> steps;
  llvm::DenseSet<llvm::Instruction *> atomics;
  /// The atomic loads that the program would not notice being made twice.
  llvm::DenseSet<llvm::Instruction *> repeatableLoads;
  std::deque<format::Callee> callees;
  /// Those that come just before each instruction.
  llvm::DenseMap<llvm::Instruction *, llvm::SmallVector<PlannedHint, 2>> hints;

  /// An abi::Frame, which is also what stack addresses are relative to.
  llvm::AllocaInst *frame = nullptr;
  bool linksFrame = false;
  bool frameIsSmall = false;

  /// Each value that the recipe holds in registers, with the instructions at which it reads them.
  llvm::MapVector<llvm::Value *, llvm::SmallVector<llvm::Instruction *, 2>> slice;
  /// Those that are read on an edge, after their block has branched.
  llvm::DenseSet<llvm::Value *> setsPhis;
  /// Those that come from the mirror or the log, and are not computed.
  llvm::DenseSet<llvm::Value *> given;
  /// Those that may be a NaN with other bits in the reader than in the program.
  llvm::DenseSet<llvm::Value *> loose;
  /// Those that are predicted before each use instead of being logged at resume points, with the Pin that saves each.
  llvm::DenseMap<llvm::Value *, llvm::Instruction *> reloaded;
  uint64_t slotWordsTaken = 0;

  /// Each is one segment, and comes after those that dominate it.
  std::vector<llvm::BasicBlock *> blocks;
  llvm::MapVector<llvm::BasicBlock *, ResumePoint> points;

  void addStep(llvm::IRBuilderBase &builder, const Step &step) {
    steps[builder.CreateIntrinsic(builder.getVoidTy(), llvm::Intrinsic::donothing, {})] = step;
  }
  const Step *stepAt(llvm::Instruction &instruction) const {
    const auto found = steps.find(&instruction);
    return found == steps.end() ? nullptr : &found->second;
  }
  /// Where in the mirror a value is predicted from. Functions start at different slots, so that few of them collide.
  uint32_t takeSlot(uint32_t words);
  uint32_t pointIndex(llvm::BasicBlock *block) const { return points.find(block) - points.begin(); }
};

/// Where control goes when `call` returns. A call ends its block.
inline llvm::BasicBlock *continuationOf(llvm::Instruction &call) {
  return call.getParent()->getTerminator()->getSuccessor(0);
}

/// Stops the compiler with a message that names the function and the way out.
[[noreturn]] void refuse(const llvm::Function &function, const llvm::Twine &reason);

// The stages of planning, in their order.
void planAccesses(Plan &plan);
void planSlice(Plan &plan);
void planReloads(Plan &plan);
void planSegments(Plan &plan);
void planLiveValues(Plan &plan);

} // namespace memreel::instrument
