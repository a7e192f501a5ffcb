// `memreel print`: the values of some expressions each time that the run came to a place.
#pragma once

#include "debugger/searches/code_place.h"
#include "debugger/searches/search.h"

namespace memreel::debugger {

struct Pass {
  Sighting sighting;
  std::vector<std::string> values; // the text of each expression
  /// The condition needs a value that the trace lacks, so this pass may or may not meet it.
  bool isUndecided = false;
};

/// `condition` may be null. `take` returns whether to go on. Throws Error if an expression makes no sense at the first
/// pass; at a later one, the error is its value.
void findPasses(Debuggee &debuggee, const CodePlace &place, std::span<const Expression> expressions,
                const Expression *condition, const SearchScope &scope, const std::function<bool(const Pass &)> &take);

} // namespace memreel::debugger
