// What a thread was doing when a fatal signal stopped it, and where the value behind that came from.
#pragma once

#include "query/origin.h"

namespace memreel::query {

enum class FaultKind : uint8_t {
  Read,
  Write,
  Call,     // of an address that holds no code
  Return,   // to one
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

/// The streams that a signal stopped: first the one most likely to have ended the program.
std::vector<const Stream *> crashedStreams(const Trace &trace);
Crash explainCrash(Backtracker &backtracker, const names::Names &names, const Stream &stream, TrailOptions options);

} // namespace memreel::query
