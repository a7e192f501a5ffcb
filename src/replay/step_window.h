// A stretch of one epoch, kept operation by operation with the values that went in and out.
#pragma once

#include "replay/contents.h"

namespace memreel::replay {

class RegisterLookout;

enum class StepKind : uint8_t {
  Run,
  Result, // a Call has returned, and its result is set
  Entry,  // a function starts; its result is the parameters
  Resume, // a function goes on; its result is the live values
  Stop,   // the epoch ended at this operation, which did not happen
};

/// Unconditional jumps are left out.
struct Step {
  const Op *op;   // for an Entry or Resume, the function's first
  uint64_t tick;  // its own, or else the next
  uint32_t depth; // see CallDepth
  uint32_t words; // where its values start in the window
  uint32_t part;  // the piece of a range, or the index of the point of a Resume
  StepKind kind;

  const Function &function() const { return *op->function; }
  bool runs(format::Opcode opcode) const { return kind == StepKind::Run && op->opcode == opcode; }
};

/// A step's inputs are its operands and then, from this index on, the words of a call's arguments.
inline constexpr uint32_t kFirstArgument = 4;
uint32_t inputCount(const Step &step);
format::Operand inputOperand(const Op &op, uint32_t input);

class StepWindow {
public:
  /// Keeps the steps whose ticks are in [from, to), or the later of them if they are very many. The last ones of an
  /// epoch have its end tick. `lookout` is shown the ticks before `from`. If the epoch fails, the steps end there.
  StepWindow(const Trace::Contents &contents, const EpochEntry &epoch, uint64_t from, uint64_t to,
             RegisterLookout *lookout);

  const EpochEntry &epoch() const { return epoch_; }
  uint64_t from() const { return from_; }
  uint64_t to() const { return to_; }
  const std::vector<Step> &steps() const { return steps_; }
  std::span<const uint64_t> input(const Step &step, uint32_t index) const;
  std::span<const uint64_t> result(const Step &step) const;
  /// The last tick up to this one before which another thread or a signal handler may have run, or else `from`.
  uint64_t aloneSince(uint64_t tick) const;
  /// Ticks from this one on may not have happened.
  uint64_t uncertainFrom() const { return uncertainFrom_; }
  /// Why the epoch does not replay, or null if it does, or at least as far as this window reaches.
  const EpochFailure *failure() const { return failure_; }

private:
  class Recorder;

  const EpochEntry &epoch_;
  uint64_t from_;
  uint64_t to_;
  uint64_t uncertainFrom_ = kNever;
  const EpochFailure *failure_ = nullptr;
  std::shared_ptr<Program> program_;
  std::vector<Step> steps_;
  std::vector<uint64_t> words_;
  std::vector<uint64_t> handovers_; // ticks, rising
};

} // namespace memreel::replay
