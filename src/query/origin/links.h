// One link in the chain that made a value: which operation gave some bits of a register, and from what.
#pragma once

#include "query/origin/reverse_stepper.h"

namespace memreel::query {

struct Bits {
  uint32_t first = 0;
  uint32_t count = 0;

  uint32_t end() const { return first + count; }
  /// The whole bytes that hold them.
  uint32_t firstByte() const { return first / 8; }
  uint32_t byteCount() const { return (end() + 7) / 8 - firstByte(); }
};

/// Some bits of an input of a step, as the step saw them.
struct OperandBits {
  StepRef use;
  uint32_t input = 0;
  Bits bits;

  /// Little-endian, moved down to bit 0.
  std::vector<uint8_t> value() const;
};

std::vector<uint8_t> extractBits(std::span<const uint8_t> bytes, Bits bits);
std::vector<uint8_t> extractBits(std::span<const uint64_t> words, Bits bits);

enum class LinkKind : uint8_t {
  Constant,
  Address,          // of a variable or function
  Moved,            // the bits are those of the inputs, side by side
  Computed,         // from the inputs, and perhaps constants
  Loaded,           // `bits` are among those that the Load read
  Passed,           // the step is a Call, and the inputs are its arguments
  Returned,         // the step is a Return
  UntracedArgument, // the step is an Entry
  UntracedResult,   // `op` is the call
  Thrown,           // what an exception brought to a handler
  Unexplained,      // by a Predict
  Lost,
};

struct Link {
  LinkKind kind = LinkKind::Lost;
  StepRef step;
  const replay::Op *op = nullptr;
  Bits bits; // of the step's result
  std::vector<OperandBits> inputs{};
};

Link linkOf(ReverseStepper &stepper, const OperandBits &operandBits);

/// For the Predict that gives a function the address of its copy of an argument: the pointer that the caller passed.
std::optional<OperandBits> originalOfCopy(ReverseStepper &stepper, const StepRef &predict);

/// For a step that runs an operation without a tick: where these bits of its result came from.
Link explainOperation(ReverseStepper &stepper, const StepRef &step, Bits bits);

} // namespace memreel::query
