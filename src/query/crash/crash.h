// The answer of `memreel crash`: what a thread was doing when a fatal signal stopped it, and what caused that.
#pragma once

#include "query/origin/origin.h"

namespace memreel::query {

enum class FaultKind : uint8_t {
  Read,
  Write,
  Call,   // of an address that holds no code
  Return, // to such an address
  Division,
  Untraced, // under a call of untraced code
  StackOverflow,
  Trap, // an instruction that the compiler put where the program must not go on
  Unknown,
};

/// Why untraced code failed, or a return went astray.
enum class CrashCause : uint8_t { Unknown, Assertion, Abort, Exception, InvalidFree, BrokenHeap, SmashedStack };

/// A call, with the calls that led to it.
struct CallSite {
  Position position;
  const SourceLocation *location = nullptr;
  CallStack stack{};
};

struct Crash {
  const Stream *stream = nullptr;
  Position position{};
  FaultKind kind = FaultKind::Unknown;
  CrashCause cause = CrashCause::Unknown;
  const SourceLocation *location = nullptr;
  CallStack stack{};
  std::string_view callee{};           // the untraced function that failed, if the trace names it
  std::optional<CallSite> thrown{};    // where an exception came from, if the crash is in its handler or cleanup
  std::optional<names::Place> place{}; // that could not be read, written or freed
  std::optional<uint32_t> argument{};  // from 1: the one of an untraced call that the trail follows
  std::optional<Trail> trail{};        // of the pointer, the divisor or the condition
  std::vector<Misuse> misuses{};
  std::vector<std::string> doubts{};    // damage that the work met
  std::vector<std::string> unchecked{}; // what the checker could not judge
};

/// Each is zero for any.
struct CrashChoice {
  uint32_t thread = 0;
  uint32_t pid = 0;
  uint32_t stream = 0;
};

struct CrashedStreams {
  const Stream *chosen = nullptr; // of those that fit the choice, the one most likely to have ended the program
  std::vector<const Stream *> others;
};

/// The streams that a signal stopped.
CrashedStreams crashedStreams(const Trace &trace, CrashChoice choice);
Crash explainCrash(BackwardSlicer &slicer, const names::Names &names, const Stream &stream, TrailOptions options);

} // namespace memreel::query
