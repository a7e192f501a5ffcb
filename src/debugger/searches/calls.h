// `memreel calls`: the calls of a function, or the tree of all calls, with arguments and results.
#pragma once

#include "debugger/searches/code_place.h"
#include "debugger/searches/search.h"

namespace memreel::debugger {

struct NamedText {
  std::string name;
  std::string text;
};

struct Call {
  Sighting sighting;  // at its first line
  uint32_t level = 0; // how many of the listed calls it lies under
  bool isInlined = false;
  bool isUndecided = false; // see Pass::isUndecided
  std::vector<NamedText> arguments{};
  std::optional<Position> end{};       // nothing if it never ended
  bool wasUnwound = false;             // by an exception or a longjmp
  std::optional<std::string> result{}; // nothing for void, and for an inlined call
};

struct CallQuery {
  const CodePlace *function = nullptr;   // null for the program's own functions, from the outermost
  const Expression *condition = nullptr; // on the arguments of `function`
  /// How many levels to list. With a function, the first level is its calls, which may be nested.
  uint32_t levels = UINT32_MAX;
};

/// In the order in which they began. `take` returns whether to go on.
void findCalls(Debuggee &debuggee, const CallQuery &query, const SearchScope &scope,
               const std::function<bool(const Call &)> &take);

/// Short enough to stand side by side.
std::vector<NamedText> briefArguments(const Context &context);

} // namespace memreel::debugger
