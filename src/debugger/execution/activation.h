// One call of a traced function, with the variables that it keeps in registers.
#pragma once

#include "debugger/execution/function_info.h"
#include "scan/instant.h"

#include <compare>

namespace memreel::debugger {

/// What is known of a byte or a word. Whatever is computed from several takes the greatest.
enum class Knowledge : uint8_t {
  Known,
  Unseen,
  OptimisedOut,
  Skipped, // it was set in a stretch that the replay ran through at full speed; a slower replay may find it
};

/// A place in a stream that is finer than a tick, since lines that access nothing take none.
struct Moment {
  static constexpr uint32_t kAtOperation = UINT32_MAX;

  uint32_t stream = 0;
  uint64_t tick = 0; // the next that happens
  /// Rises through the statements that come before the tick, and is kAtOperation at the tick's own operation.
  uint32_t order = kAtOperation;

  Position position() const { return {stream, tick}; }
  auto operator<=>(const Moment &) const = default;
};

/// What the last call that a function made has returned.
struct CallResult {
  Knowledge knowledge = Knowledge::Skipped;
  std::vector<uint64_t> words;
};

/// When a variable in a register took a value: before that tick, in or after that statement.
struct Assignment {
  uint64_t tick = 0;
  const SourceLocation *location = nullptr;
};

struct Activation {
  /// Where a piece of a variable stands.
  struct Binding {
    uint64_t sequence = 0; // rises with each binding in the call; zero if there has been none
    format::ActionKind kind = format::ActionKind::BindNothing;
    bool isSkipped = false;
    uint32_t bytes = 0;
    Assignment assignment{}; // binding the same value again does not count
  };

  /// Makes it a new call of `called`, which may be null if it is not known.
  void reset(const FunctionInfo *called);
  /// Runs any action but a Statement, an Argument or a Print.
  void run(const format::DebugAction &action, const uint64_t *recipeRegisters, const CallResult &result, uint64_t tick);
  /// Code has run unseen from `instruction` up to this one, so what it may have set is Knowledge::Skipped.
  void closeGap(uint32_t reached);

  const FunctionInfo *function = nullptr;
  uint64_t frameAddress = 0;                // zero if it is not known
  std::optional<scan::Instant> entered;     // if the call was seen to start
  uint32_t instruction = 0;                 // the last that it was seen at
  const SourceLocation *location = nullptr; // of its last statement, or the call that it waits in
  uint32_t scope = 0;
  bool hasGap = false;
  bool hasStopped = false; // at any statement so far

  std::vector<uint64_t> registers;
  std::vector<Knowledge> knowledge; // of each register
  std::vector<Binding> bindings;    // of each piece
  uint64_t lastSequence = 0;

private:
  void allocate();
  void compute(const replay::Op &op);
  void bind(const format::DebugAction &action, uint32_t words, uint64_t tick);
};

} // namespace memreel::debugger
