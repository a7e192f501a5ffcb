// The dynamic backward slicer. Given some bits of an operand or of memory, `explain` finds the operation that produced
// them, and that operation's inputs, which can be explained in turn. It knows addresses only; origin.h adds the names.
#pragma once

#include "query/memory/coordinates.h"
#include "query/origin/hops.h"
#include "query/origin/links.h"

#include <variant>

namespace memreel::query {

class Memory;
struct ByteRun;

/// Some bits of memory, as they were at a time.
struct MemoryBits {
  uint32_t process = 0;
  uint64_t address = 0;
  Bits bits;                        // they start in the byte at `address`
  std::optional<Position> at{};     // by default, the end
  std::optional<StepRef> reader{};  // the step at `at`, if that is where they were used
  std::vector<uint8_t> seen{};      // the bytes that hold them, if they were read
  std::optional<Position> writer{}; // the write that stored them, if that is already known
  std::optional<Instant> before{};  // only accesses before this count; by default, those up to and including `at`
};

/// Without its name.
names::Place placeOf(const MemoryBits &stored);

using SliceInput = std::variant<OperandBits, MemoryBits>;

/// One operation of a slice, and the inputs that it used.
struct SliceNode {
  Hop hop;
  std::optional<StepRef> step{};
  std::vector<SliceInput> inputs{};
  std::optional<size_t> base{};        // the input that a Computation adds the others to, if it gives an address
  std::optional<Position> lastRead{};  // of the MemoryBits that it explains, if that came after the last write
  std::optional<Position> lastWrite{}; // of the MemoryBits that it explains
};

class BackwardSlicer {
public:
  BackwardSlicer(const Trace &trace, Memory &memory, std::function<void(uint64_t)> progress)
      : stepper_(trace, std::move(progress)), memory_(memory) {}

  ReverseStepper &stepper() { return stepper_; }
  Memory &memory() { return memory_; }
  const Trace &trace() const { return stepper_.trace(); }
  /// A sentence for each damaged part of the trace that the work so far has met.
  std::vector<std::string> failures() const;
  const SourceLocation &locate(const replay::Op &op) const;

  SliceNode explain(const SliceInput &source);
  /// Like `explain`, but does not look for a struct passed by value, which takes a search for the pointer's provenance.
  SliceNode explainPlainly(const MemoryBits &stored);
  /// For a link of the kind Loaded.
  MemoryBits memoryBitsOf(const Link &load);

private:
  // backward_slicer.cpp
  SliceNode explainOperand(OperandBits operandBits);
  SliceNode nodeAt(HopKind kind, const StepRef &step, const replay::Op &op);

  // backward_slicer_memory.cpp
  SliceNode explainMemory(const MemoryBits &stored);
  SliceNode explainWrite(const MemoryBits &stored, const StepRef &write);
  SliceNode askMemory(const MemoryBits &asked);
  SliceNode explainRun(const MemoryBits &stored, const ByteRun &piece);
  std::optional<SliceNode> explainCopiedArgument(const MemoryBits &stored, const SliceNode &plainly);

  ReverseStepper stepper_;
  Memory &memory_;
};

/// The bytes that a Load, a Store or one tick of a range accesses.
struct StepAccess {
  uint64_t address = 0;
  uint64_t size = 0;
  bool isWrite = false;

  bool overlaps(uint64_t first, uint64_t count) const {
    return first - address < size || (size > 0 && address - first < count);
  }
};
/// Empty for any other step.
StepAccess accessOf(const StepRef &step);

} // namespace memreel::query
