// What `who`, `history`, `show` and `origin` are asked about: a location, a moment, and the accesses that count.
#pragma once

#include "query/location.h"

namespace memreel::query {

struct QuestionOptions {
  std::string location;
  std::optional<std::string> at;
  /// A single process or thread among them also says whose variable is meant.
  scan::FilterOptions filters;
};

struct Question {
  Location location;
  std::optional<Position> at; // as of which the name was looked up; nothing means the end of the trace
  scan::FilterOptions filters;
  scan::Range range;
  /// If nothing chose the process: the last write by a descendant to its own copy of the location. After `daemon`,
  /// that is likely to be what the user is looking for.
  SharedAccess writeInOtherProcess;
};

/// Names are as of `at`, or else of the filters' `to`. The range ends at `to`, or else at `at`.
Question pose(const names::Names &names, Memory &memory, QuestionOptions options);

} // namespace memreel::query
