// The answer of `memreel diff`: compares two runs of one program, thread by thread.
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
  CallStack stack{};  // not with DiffOptions::onlyAddresses
  uint64_t count = 1; // how often the line differed in this way; the rest describes the first time
};

struct Comparison {
  std::vector<Difference> differences; // the earliest first
  /// Lines at which the runs' addresses are whole pages apart, in memory of which the trace cannot tell whether it
  /// merely lay elsewhere.
  std::vector<Difference> undecided;
  /// Why the runs may differ though no difference was found.
  std::vector<std::string> doubts;
  uint64_t accesses = 0;           // that were compared
  uint64_t branches = 0;           // likewise, with DiffOptions::onlyAddresses
  std::array<uint64_t, 2> apart{}; // the ticks that each run took on a path of its own
  uint64_t assumed = 0;            // accesses whose addresses were taken to be the same for want of a way to tell
  uint64_t threadsLeftOut = 0;     // that were running before DiffOptions::start, and never came to it
  std::vector<uint64_t> skipped;   // for each of DiffOptions::skips, the differences that it hid
  bool sameBuild = true;

  bool isAllClear() const { return differences.empty() && doubts.empty(); }
};

using Runs = std::array<const names::Names *, 2>;

struct DiffOptions {
  /// Ignore values, and list each line at which a branch, an address or a length differs. Otherwise only the first
  /// difference in each pair of threads is sought.
  bool onlyAddresses = false;
  std::optional<std::string> start; // a mark, or else a function
  std::vector<std::string> skips;   // each a FILE:LINE, a function or a variable
  unsigned jobs = 0;
  /// Called with the number of further ticks of the first run that have been compared.
  std::function<void(uint64_t)> advance = [](uint64_t) {};
};

/// Throws Error if the traces cannot be lined up.
Comparison compareRuns(Runs runs, const DiffOptions &options);

} // namespace memreel::query
