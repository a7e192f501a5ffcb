// `memreel output`: what traced code wrote to standard output and standard error, and where.
#pragma once

#include "debugger/searches/search.h"

namespace memreel::debugger {

/// The text of one call.
struct PrintedPiece {
  Sighting sighting; // at the innermost line of the program's own code
  int descriptor = 0;
  std::string text;
};

/// `take` returns whether to go on.
void findOutput(Debuggee &debuggee, const SearchScope &scope, const std::function<bool(const PrintedPiece &)> &take);

/// The same in lines, which may each take many calls: those that hold `wanted`. A line is placed at the call that
/// completes the match, or at its first call if `wanted` is empty.
void findOutputLines(Debuggee &debuggee, const SearchScope &scope, std::string_view wanted,
                     const std::function<bool(const PrintedPiece &)> &take);

} // namespace memreel::debugger
