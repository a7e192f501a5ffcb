// The answer of `memreel origin`: a trail of hops that a value took, and the memory errors that were found on it.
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
  Branch,   // it led to a crash; its inputs are the values that it tested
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
  std::string_view callee{};         // the untraced function that gave or wrote the value, if the trace names it
  bool isAllocated = false;          // an UntracedResult of an allocator
  bool uncertain = false;
};

enum class MisuseKind : uint8_t { Freed, Overrun, Returned, Uninitialised };

/// An access that was not within the live object that its pointer was made from, or a read of what was never written.
struct Misuse {
  MisuseKind kind = MisuseKind::Freed;
  enum Use : uint8_t { Read, Write, Pass } use = Read;
  Position position;
  const SourceLocation *location = nullptr;
  CallStack stack{};
  uint64_t address = 0;
  uint64_t size = 0;
  bool isOnStack = false;
  bool isOutOfScope = false; // the variable's function had not yet returned
  std::string doubt{};       // a sentence, if it rests on a guess
  names::Place own{};        // the object that was gone or not yet written, or the object or array that was left
  names::Place victim{};     // what lay at the bytes in question by then
  std::optional<uint64_t> furthest{}; // the byte furthest from `own` that a run of such writes reached
  CallStack allocationStack{};
  CallStack releaseStack{}; // of the call that freed the block, or of the function's return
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
  /// If the last entry's inputs were all followed, the trail of each.
  std::vector<Trail> inputTrails;
  std::vector<size_t> choicesBefore; // that lead to the first entry of such a trail, from 1
  std::vector<Misuse> misuses;
  std::vector<std::string> doubts;    // damage that the work met; only from findOrigin
  std::vector<std::string> unchecked; // what the checker could not judge; likewise
};

} // namespace memreel::query
