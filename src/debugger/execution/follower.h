// Replays one epoch and runs the debug actions of the ticks that a plan has chosen. It keeps the stream's open calls
// with their variables, and tells a visitor of each statement.
#pragma once

#include "debugger/execution/activation.h"
#include "debugger/execution/debug_symbols.h"
#include "debugger/execution/watch_plan.h"
#include "replay/call_depth.h"

namespace memreel::debugger {

class Follower;
class ShadowMemory;

/// The start of a line. A line that goes on after a call, inlined or not, does not start again.
struct Stop {
  Moment moment;
  uint32_t depth = 0; // see replay::CallDepth
  const FunctionInfo *function = nullptr;
  const format::DebugAction *statement = nullptr;
  const SourceLocation *location = nullptr;
  // These count from the innermost of the inlined calls that `location` lies in.
  uint16_t newLines = 0; // how many of them are at the start of a line
  uint16_t newCalls = 0; // how many of them begin here
};

/// An argument of a call that prints.
struct PrintedArgument {
  uint64_t word = 0;
  bool isKnown = false;
  bool isDouble = false;
};

/// Its functions may throw.
class Visitor {
public:
  virtual ~Visitor() = default;

  virtual void stops(Follower & /*follower*/, const Stop & /*stop*/) {}
  /// If not, the rest of the plan's range runs at full speed.
  virtual bool wantsMoreOf(const Activation & /*call*/, uint32_t /*instruction*/) { return true; }
  /// At every statement, even one that starts no line.
  virtual void passes(Follower & /*follower*/, Moment /*moment*/) {}
  /// The operation of a tick is next, or it is the one at which the stream ends.
  virtual void operates(Follower & /*follower*/, const replay::Op & /*op*/, const uint64_t * /*registers*/) {}
  /// The call at this depth, which was followed, has returned, has made a tail call, or has been unwound.
  virtual void leaves(Follower & /*follower*/, uint32_t /*depth*/, const CallResult & /*result*/) {}
  virtual void prints(Follower & /*follower*/, const format::DebugAction & /*print*/,
                      std::span<const PrintedArgument> /*arguments*/) {}
};

class Follower : private replay::Watcher {
public:
  /// `calls` are those that were open at the end of the stream's previous epoch, or none if they are not needed.
  /// `shadow`, if any, is shown every access.
  Follower(DebugSymbols &symbols, const replay::EpochEntry &epoch, std::vector<Activation> calls, Visitor &visitor,
           ShadowMemory *shadow);

  /// Runs to the end of the epoch or of the plan, or until `finish` is called. Calls `poll` now and then, which may
  /// throw.
  void run(std::span<const TickRange> plan, bool stopsAfterPlan, const std::function<void()> &poll);
  /// For the visitor, which is then told no more.
  void finish() { isFinished_ = true; }
  bool isFinished() const { return isFinished_; }

  /// Outermost first. One whose function is null was not followed.
  std::span<const Activation> calls() const { return {calls_.data(), openCalls_}; }
  /// Where each of them stands, as in a CallStack.
  std::vector<const SourceLocation *> locations() const;
  /// There are outer calls that the epoch does not know.
  bool isCut() const { return isCut_; }
  /// Just before the next tick.
  scan::Instant instant() const { return {stamp_, epoch_.epoch.stream, tick_}; }
  /// Why the epoch has ended early, or empty.
  std::string failure() const { return machine_->failure() ? machine_->failure()->sentence : ""; }

private:
  void before(const replay::Op &op, const uint64_t *registers, uint64_t piece) override;
  void enters(const replay::Function &function, const uint64_t *registers, const format::Point *resumed) override;
  void stopsAt(const replay::Op &op, const uint64_t *registers) override;
  /// The machine would take an Error for a failure of the epoch, so exceptions wait until its batch ends.
  template <class Work>
  void guarded(const Work &work);

  void catchUp(std::span<const replay::Record> batch);
  void takeAccesses(std::span<const replay::Record> records);
  void takeTick(const replay::Record &record);
  void takeNotice(const replay::Record &record);
  void takeListing(const replay::StackNode *innermost);
  void takeResumption(uint32_t function, uint64_t frameAddress);
  bool isPlanned();
  Activation &callAt(uint32_t depth);
  void closeCallsFrom(uint32_t depth, bool haveReturned = false);
  Activation &runningCall(const replay::Op &op, uint32_t instruction);
  void runActions(const replay::Op &op, const uint64_t *registers);
  void reachStatement(Activation &call, const format::DebugAction &statement);

  DebugSymbols &symbols_;
  const replay::EpochEntry &epoch_;
  Visitor &visitor_;
  ShadowMemory *shadow_;
  std::unique_ptr<replay::Machine> machine_;
  std::span<const TickRange> planLeft_;
  bool isFinished_ = false;
  std::exception_ptr thrown_;

  size_t recordsTaken_ = 0; // of the batch
  uint64_t tick_;
  uint64_t stamp_;
  uint64_t followedTick_ = replay::kNever; // the last whose operation was followed
  uint64_t resultTick_ = replay::kNever;   // that of the last return whose result is in `result_`
  replay::CallDepth depth_;

  std::vector<Activation> calls_; // those from `openCalls_` on are only kept for their memory
  size_t openCalls_;
  bool isCut_ = false;
  bool hasSwitchedStacks_ = false;
  bool mayResume_ = false;    // a listing has kept the call at the current depth, in case that goes on
  bool repeatsLines_ = false; // the previous epoch has shown the statements up to the next tick
  Moment lastStop_{0, 0, 0};
  CallResult result_;
  std::vector<PrintedArgument> arguments_;
};

} // namespace memreel::debugger
