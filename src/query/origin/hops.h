// What `origin` and `crash` find: the way that a value took, and what went wrong on it.
#pragma once

#include "names/objects.h"

namespace memreel::query {

enum class HopKind : uint8_t {
  Write,
  Read,
  Copy,
  Argument,
  Return,
  Computation,
  Move,     // from register to register, many times over
  Parts,    // several writes each gave some of the bytes
  Race,     // several writes may have been the last
  Leftover, // the last write came before the variable or block existed
  Call,     // untraced code that failed; its inputs are the pointers that it was given
  // These have no inputs.
  Constant,
  Address,
  LibraryWrite,
  UntracedWrite, // the bytes are not what traced code last wrote
  UntracedResult,
  UntracedArgument,
  Exception,
  Unexplained, // recipes have no rule for the operation
  Unwritten,
  Lost, // what led here was not recorded
};

struct Hop {
  HopKind kind = HopKind::Lost;
  std::optional<Position> position{};
  const SourceLocation *location = nullptr;
  const SourceLocation *ownCaller = nullptr; // if `location` is in a system header, and this was found
  std::vector<uint8_t> value{};              // moved down to bit 0; empty if the trace never saw it
  uint32_t bitCount = 0;
  const names::Type *type = nullptr;
  std::optional<names::Place> place{};
  std::optional<names::Place> source{};       // of a Copy, or of an Argument that is passed as a copy
  std::optional<names::Place> pointee{};      // at the end of a trail
  std::vector<std::string_view> operations{}; // of a Computation, in order; the one that is Unexplained
  std::optional<Position> since{};            // the accesses between which an UntracedWrite lies
  std::optional<Position> until{};
  std::vector<std::string> doubts{}; // sentences
  bool uncertain = false;
};

enum class MisuseKind : uint8_t { Freed, Overrun };

/// An access that was not within what its pointer was meant for.
struct Misuse {
  MisuseKind kind = MisuseKind::Freed;
  enum Use : uint8_t { Read, Write, Pass } use = Read;
  Position position;
  const SourceLocation *location = nullptr;
  CallStack stack{};
  uint64_t address = 0;
  uint64_t size = 0;
  names::Place own{};    // the block that was freed, or the object or array that was left
  names::Place victim{}; // what lay at the bytes in question by then
  CallStack allocationStack{};
  CallStack releaseStack{};
};

struct TrailEntry {
  Hop hop;
  uint64_t repeatsBefore = 0; // hops through the same code as earlier ones, which are left out
  /// Where there is a choice: the first hop of each of the first few inputs.
  std::vector<Hop> inputs{};
  size_t inputCount = 0;
  std::optional<size_t> followed{};
  bool chosen = false; // by the caller
};

struct Trail {
  std::vector<TrailEntry> entries; // from the latest to the origin; never empty
  uint64_t repeatsAfter = 0;
  bool stoppedEarly = false;
  std::vector<Misuse> misuses;
  bool checkedAll = true; // false if looking for misuses was cut short, to save time
};

enum class FaultKind : uint8_t {
  Read,
  Write,
  Call,   // of an address that holds no code
  Return, // to one
  Division,
  Untraced, // under a call of untraced code
  StackOverflow,
  Unknown,
};

struct Crash {
  const Stream *stream = nullptr;
  Position position{};
  FaultKind kind = FaultKind::Unknown;
  const SourceLocation *location = nullptr;
  CallStack stack{};
  std::optional<names::Place> place{}; // that could not be read or written
  std::optional<uint32_t> argument{};  // from 1: the one of an untraced call that the trail follows
  std::optional<Trail> trail{};        // of the pointer, or the divisor
  std::vector<Misuse> misuses{};
};

} // namespace memreel::query
