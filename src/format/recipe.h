// A recipe is a function as the reader runs it: a register machine that yields the function's accesses.
//
// Registers are 64-bit words, and a value takes as many neighbouring ones as it needs. A lane of `bits` bits is
// zero-extended to a power of two of bytes, lanes are packed, and the last word is filled up with zeros. Register 0
// holds the frame's address; the parameters follow it.
#pragma once

#include "format/callees.h"
#include "format/hints.h"

#include <array>
#include <bit>
#include <cstdint>
#include <string>
#include <vector>

namespace memreel::format {

/// The numbers are part of the file format: add new ones at the end of a group.
enum class Opcode : uint8_t {
  // Lane by lane, on `lanes` lanes. Operands have `fromBits` bits, and the result has `bits`.
  // One operand:
  Resize = 0, // zero-extend or truncate
  SignExtend,
  Abs,
  ByteSwap,
  BitReverse,
  PopCount,
  LeadingZeros,
  TrailingZeros,
  FloatResize,
  FloatSqrt,
  FloatRound, // `immediate` is a Rounding
  SignedToFloat,
  UnsignedToFloat,
  FloatToSigned, // the most negative number if out of range, as on x86
  FloatToSignedSaturated,
  FloatToUnsignedSaturated,
  // Two operands:
  Add = 32,
  Subtract,
  Multiply,
  And,
  Or,
  Xor,
  ShiftLeft,
  ShiftRight,
  ShiftRightSigned,
  Divide, // by zero gives zero
  DivideSigned,
  Remainder,
  RemainderSigned,
  Min,
  MinSigned,
  Max,
  MaxSigned,
  AddSaturated,
  AddSaturatedSigned,
  SubtractSaturated,
  SubtractSaturatedSigned,
  AddOverflows,
  AddOverflowsSigned,
  SubtractOverflowsSigned,
  MultiplyOverflows,
  MultiplyOverflowsSigned,
  Equal,
  NotEqual,
  Less,
  LessSigned,
  LessOrEqual,
  LessOrEqualSigned,
  AddScaled, // a + b * `immediate`
  FloatAdd,
  FloatSubtract,
  FloatMultiply,
  FloatDivide,
  FloatCompare, // true if `immediate` has the bit for the outcome: 1 equal, 2 greater, 4 less, 8 unordered
  // Three operands:
  FunnelLeft = 96,
  FunnelRight,
  FloatMultiplyAdd,
  Select, // the third operand has one-bit lanes, and picks the first operand where they are set

  // On whole values.
  Move = 128, // `size` words
  Choose,     // `size` words of the first operand if the third is set, else of the second
  Extract,    // vector, index
  Insert,     // vector, lane, index
  Shuffle,    // two vectors of `size` lanes; `list` picks each of the result's
  Reduce,     // folds the lanes with the opcode in `immediate`
  PackBits,   // one-bit lanes to an integer
  UnpackBits,

  // Each of these takes one tick.
  Load = 160, // `size` bytes at base + `immediate` + an optional constant, if an optional third operand is set
  Store,      // likewise, of the fourth operand
  Predict,    // `size` bytes from the mirror slot at `immediate`; `target` is the string that names the operation
  Pin,        // `size` bytes of `result` go through the pin slot, where a miss corrects the bits of a NaN
  Tick,       // `immediate` is a Note, whose address and value are the first two operands
  Call,       // the operand's address with signature `immediate`; `list` has an operand for each word of the arguments
  Return,     // `size` words

  // One tick for each piece read or written. The third operand is the length.
  Copy = 192, // to, from
  Fill,       // to, byte
  Written,    // to; the log has the bytes
  Read,       // from; the log has the bytes that the mirror lacks

  Jump = 224,
  Branch, // to `target` if the operand is set
  Switch, // `list` has pairs of a constant operand and a target
  Unreachable,
};

enum class Rounding : int32_t { Down, Up, TowardsZero, Current, HalfAway };

constexpr bool isLanewise(Opcode opcode) { return opcode < Opcode::Move; }
constexpr unsigned laneOperandCount(Opcode opcode) {
  return opcode < Opcode::Add ? 1 : opcode < Opcode::FunnelLeft ? 2 : 3;
}
constexpr bool takesOneTick(Opcode opcode) { return opcode >= Opcode::Load && opcode < Opcode::Copy; }
constexpr bool isRange(Opcode opcode) { return opcode >= Opcode::Copy && opcode < Opcode::Jump; }
constexpr bool isControl(Opcode opcode) { return opcode >= Opcode::Jump; }

inline constexpr unsigned kMaxLaneBits = 128;
constexpr uint32_t laneBytes(uint32_t bits) { return std::bit_ceil((bits + 7) / 8); }
constexpr uint32_t wordsFor(uint32_t bytes) { return (bytes + 7) / 8; }

class Operand {
public:
  /// Linked constants, such as the addresses of globals, are known once the module is loaded.
  enum Kind : uint32_t { None, Register, Literal, Linked };

  constexpr Operand() = default;
  constexpr Operand(Kind kind, uint32_t index) : encoded_(index << 2 | kind) {}
  static constexpr Operand decode(uint32_t encoded) { return {static_cast<Kind>(encoded & 3), encoded >> 2}; }

  constexpr Kind kind() const { return static_cast<Kind>(encoded_ & 3); }
  constexpr uint32_t index() const { return encoded_ >> 2; }
  constexpr uint32_t encoded() const { return encoded_; }
  constexpr bool isConstant() const { return kind() >= Literal; }
  constexpr Operand word(uint32_t offset) const { return {kind(), index() + offset}; }
  constexpr explicit operator bool() const { return kind() != None; }
  constexpr bool operator==(const Operand &) const = default;

private:
  uint32_t encoded_ = 0;
};

enum InstructionFlags : uint8_t {
  kAtomic = 1,
  kRange = 2,     // a short copy or fill, done as a Load or Store
  kLibrary = 4,   // done by the C library
  kDirect = 8,    // a Call of the module's function number `immediate`
  kTail = 16,     // a Call that replaces the frame
  kUpdate = 32,   // half of an atomic read-modify-write
  kDefines = 64,  // an allocator gave the bytes their values, perhaps without touching them
  kReloads = 128, // a Predict that gives a register the value which it already had, or would have had
};

/// The store goes past the caches.
inline constexpr uint8_t kStreaming = 1;

/// A run of entries in Recipe::lists.
struct List {
  uint32_t first = 0;
  uint32_t count = 0;
};

struct Instruction {
  Opcode opcode = Opcode::Unreachable;
  uint8_t flags = 0;
  uint8_t bits = 0;     // for an atomic access, its MemoryOrder
  uint8_t fromBits = 0; // for a Store, kStreaming or zero
  uint8_t ahead = 0;    // ticks left in the segment, this one's included
  uint16_t lanes = 0;
  uint16_t counted = 0; // IR instructions that a tick, range, jump or branch stands for, with those since the last one
  uint32_t size = 0;    // for a Call, the words of its result
  uint32_t result = 0;
  std::array<Operand, 4> operands{};
  int32_t immediate = 0;
  uint32_t target = 0;
  uint32_t location = 0;
  List list{};
};

/// Whether the instruction's `target` is zero or one more than an index into ModuleRecipes::callees.
constexpr bool namesCallee(Opcode opcode) {
  return opcode >= Opcode::Load && opcode < Opcode::Jump && opcode != Opcode::Predict && opcode != Opcode::Pin;
}

/// Marks a live register that may hold a NaN whose bits the reader does not know.
inline constexpr uint32_t kLooseRegister = 1U << 31;

/// Where a reader can take up a function that it did not see start: after a call, or at the top of a loop.
struct Point {
  uint32_t instruction = 0;
  uint32_t location = 0;
  List live; // a register for each logged word
};

struct Recipe {
  uint32_t location = 0;
  uint32_t registers = 0;
  uint32_t firstLocal = 0; // from here on, no register is read after a jump, branch or call until it is written again
  uint32_t parameterWords = 0;
  uint32_t linkedWords = 0;
  std::vector<uint64_t> literals;
  std::vector<uint32_t> lists;
  std::vector<Instruction> instructions;
  std::vector<Point> points;
  std::vector<Hint> hints;
};

/// The first three fields index ModuleRecipes::strings.
struct Location {
  uint32_t function = 0;
  uint32_t file = 0;
  uint32_t directory = 0;
  uint32_t line = 0;
  uint32_t column = 0;
  uint32_t inlinedAt = 0; // one more than the index of an earlier location, or zero
};

struct Untraced {
  uint32_t reason = 0; // a string
  uint32_t location = 0;
};

struct ModuleRecipes {
  uint32_t mirrorBits = 0;
  std::vector<std::string> strings;
  std::vector<Location> locations;
  std::vector<Untraced> untraced;
  /// Each an encoded Recipe, so that a reader decodes only those that ran.
  std::vector<std::vector<uint8_t>> functions;
  /// Encoded Symbols, which only a reader that names addresses decodes.
  std::vector<uint8_t> symbols;
  std::vector<Callee> callees;
};

} // namespace memreel::format
