// Compares two runs of one program, thread by thread.
#pragma once

#include "names/names.h"

#include <array>

namespace memreel::query {

enum class DifferenceKind : uint8_t {
  Branch,
  Call,   // it led to other code, or untraced code under it called back in another way
  Entry,  // untraced code entered other functions, and no traced call is to blame
  End,    // one thread stops where the other goes on
  Thread, // one run has a thread that the other lacks
  Address,
  Size,
  Value,
};

/// What one of the runs did there.
struct RunAction {
  std::optional<Position> position; // unless it has no such thread
  uint32_t pid = 0;
  uint32_t thread = 0;
  const SourceLocation *next = nullptr; // where it went on, for a difference in path; null if it ended
  std::optional<names::Place> place;    // for any other difference
  std::vector<uint8_t> value;           // of the place, for a difference in value
  std::string pointee;                  // the name of what that value points at, if any
};

struct Difference {
  DifferenceKind kind = DifferenceKind::Branch;
  const SourceLocation *location = nullptr; // in the first run, if it has one
  bool isWrite = false;
  std::array<RunAction, 2> runs{};
  CallStack stack{};  // only from findFirstDifferences
  uint64_t count = 1; // how often the line differed in this way; the rest describes the first time
};

struct Comparison {
  std::vector<Difference> differences; // the earliest first
  uint64_t accesses = 0;               // that were compared
  uint64_t branches = 0;               // likewise, by findDependentLines
  std::array<uint64_t, 2> apart{};     // the ticks that each run took on a path of its own
  bool sameBuild = true;
};

using Runs = std::array<const names::Names *, 2>;
/// Called with the number of further ticks of the first run that have been compared.
using Advance = std::function<void(uint64_t)>;

// These throw Error if an epoch does not replay, or the traces cannot be lined up.
/// The first difference in each pair of threads.
Comparison findFirstDifferences(Runs runs, const Advance &advance);
/// Each line at which a branch, an address or a length differs. After a branch, goes on where the paths meet again.
Comparison findDependentLines(Runs runs, const Advance &advance);

} // namespace memreel::query
