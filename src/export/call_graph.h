// Costs by function and line, and what each call cost with all that it called.
#pragma once

#include "memreel/trace.h"
#include "support/pointer_map.h"

#include <array>
#include <map>

namespace memreel::exporting {

/// What each number counts is up to the user.
struct Costs : std::array<uint64_t, 4> {
  Costs() : array{} {}
  Costs &operator+=(const Costs &other);
};

/// Inlined code belongs to the function that it was inlined into, and keeps its own file and line.
struct CallGraph {
  struct Function {
    std::string file; // with its folder; empty if it is not known
    std::string_view name;
    auto operator<=>(const Function &) const = default;
  };
  struct Call {
    uint64_t count = 0; // zero if it began before what was read
    Costs inclusive;    // zero for a call to a function that is running already, as its first call has that cost
  };
  struct Line {
    Costs own;
    std::map<Function, Call> calls;
  };
  struct Body {
    uint32_t firstLine = 0; // the first of its own that was reached
    std::map<std::pair<std::string, uint32_t>, Line> lines;
  };

  std::map<Function, Body> functions;
  Costs total;
};

/// Belongs to one thread at a time.
class CallTally {
public:
  Costs &costsAt(const CallPath &path, const SourceLocation &location) { return costs_[{&path, &location}]; }
  /// Takes what scan::Reader::onCall gives.
  void countCall(const CallPath &path, const SourceLocation &reached);
  void add(const CallTally &other);
  /// Without `costlessCalls`, leaves out the calls to functions that cost nothing.
  CallGraph graph(bool costlessCalls) const;

private:
  struct PairHash {
    size_t operator()(const auto &pair) const {
      return support::PointerHash()(pair.first) * 31 + support::PointerHash()(pair.second);
    }
  };
  template <class First, class Value>
  using PairMap = tsl::robin_map<std::pair<const First *, const SourceLocation *>, Value, PairHash>;

  PairMap<CallPath, Costs> costs_;
  PairMap<SourceLocation, uint64_t> calls_; // by the call, and the position that it reached
};

/// The file with the compiler's working directory in front, if it needs one.
std::string fullPath(const SourceLocation &location);
/// The position in the function that was compiled, which is `location` itself unless that was inlined.
const SourceLocation &outermost(const SourceLocation &location);

} // namespace memreel::exporting
