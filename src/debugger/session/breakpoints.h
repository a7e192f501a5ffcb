// The breakpoints and watchpoints of a session, and the search for the next moment at which one of them is hit.
#pragma once

#include "debugger/searches/code_place.h"
#include "debugger/searches/search.h"

namespace memreel::debugger {

/// A watchpoint. It keeps to its address, as gdb's `watch -location` does.
struct Watch {
  enum class Trigger : uint8_t { Change, Read, Access };

  std::string expression;
  Value value; // in memory
  uint32_t process = 0;
  Trigger trigger = Trigger::Change;
};

/// Throws Error unless the value lies in memory.
Watch watchOf(std::string expression, const Value &value, const Context &context);

struct Breakpoint {
  std::optional<CodePlace> place{};
  std::optional<Watch> watch{}; // if it has no place
  std::optional<Expression> condition{};
  bool isEnabled = true;
  bool isTemporary = false;
};

struct Hit {
  TraceTime time;
  uint32_t breakpoint = 0;
  uint16_t frame = 0;       // the one that has arrived, from the innermost
  bool isUndecided = false; // the condition could not be evaluated, so the hit may or may not meet it
};

enum class Direction : uint8_t { Forward, Backward };

class Breakpoints {
public:
  explicit Breakpoints(Debuggee &debuggee) : debuggee_(debuggee) {}

  const std::map<uint32_t, Breakpoint> &all() const { return all_; }
  /// Returns its number.
  uint32_t add(Breakpoint breakpoint);
  // These throw Error if there is none with that number.
  Breakpoint &edit(uint32_t number);
  void remove(uint32_t number);

  /// The nearest to `from` that lies strictly between the two times.
  std::optional<Hit> nearestHit(TraceTime from, TraceTime limit);

private:
  class Collector;
  struct CodeSearch {
    FunctionSet functions;
    std::optional<Walk> walk;
    std::shared_ptr<ShadowMemory> shadow;
    std::map<const replay::EpochEntry *, std::vector<Hit>> hits; // in order
    size_t hitCount = 0;
  };

  const std::vector<Hit> &hitsIn(const replay::EpochEntry &epoch);
  std::optional<Hit> nearestInCode(TraceTime from, TraceTime limit);
  std::optional<Hit> nearestOfWatch(uint32_t number, TraceTime from, TraceTime limit);

  Debuggee &debuggee_;
  std::map<uint32_t, Breakpoint> all_;
  uint32_t lastNumber_ = 0;
  std::unique_ptr<CodeSearch> search_; // null after any change
};

} // namespace memreel::debugger
