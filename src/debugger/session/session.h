// A place in a recording, and the moves from it. The prompt and the debug adapter are both only views of this.
//
//   Session session(debuggee);
//   session.breakpoints().add({.place = CodePlace(debuggee.symbols, "parse.c:120")});
//   if (session.resume(Direction::Forward).reason == Arrival::Reason::Breakpoint)
//     show(session.context().locals());
//
// A move that throws, as it does when Execution::poll interrupts it, leaves the session where it was.
#pragma once

#include "debugger/session/line_stepper.h"

namespace memreel::debugger {

struct Arrival {
  enum class Reason : uint8_t { Step, Breakpoint, Start, End, Crash, StartOfThread, EndOfThread };

  Reason reason = Reason::Step;
  std::optional<Hit> hit{};
  std::optional<Watch> watch{}; // that was hit
  std::optional<Value> returned{};
};

enum class StepKind : uint8_t { Into, Over };

/// The stream that a thread is running, or waiting in.
struct ThreadPlace {
  const Stream *stream;
  Moment moment;
};

/// The threads that are alive at an instant, by number. The stream of `running` is taken to stand there.
std::vector<ThreadPlace> threadsAt(Debuggee &debuggee, Moment running, scan::Instant now);
inline Moment momentAt(Position position) { return {position.stream, position.tick}; }
/// Where the first thread to crash stopped, or else the last operation of the trace. Throws Error if it has none.
Moment finalMoment(Debuggee &debuggee);

class Session {
public:
  /// It starts before the first line. Throws Error if the trace has no debug information, or no line at all.
  explicit Session(Debuggee &debuggee);

  Debuggee &debuggee() const { return debuggee_; }
  Breakpoints &breakpoints() { return breakpoints_; }
  bool stepsIntoLibraries = false;

  /// In the selected frame.
  Context context() const { return here_.value().in(frames_[selected_]); }
  /// Innermost first.
  const std::vector<Frame> &frames() const { return frames_; }
  bool isStackCut() const { return isCut_; }
  size_t selectedFrame() const { return selected_; }
  /// Throws Error if there is no such frame.
  void selectFrame(size_t index);
  TraceTime time() const { return time_; }

  std::vector<ThreadPlace> threads() { return threadsAt(debuggee_, time_.moment, now_); }
  /// Throws Error if it is not alive.
  ThreadPlace threadNumbered(uint32_t thread);
  /// Its innermost frame, with memory as it is now.
  Context contextOf(const ThreadPlace &thread);
  /// Time stands still until the next move. Throws Error if the thread is not alive.
  void selectThread(uint32_t thread);

  Arrival goToStart();
  Arrival goToEnd();
  /// At the operation of that tick, which has happened.
  Arrival goTo(Position position);
  /// To the next line of the selected thread, unless a breakpoint comes first.
  Arrival step(StepKind kind, Direction direction);
  /// Out of the selected frame: to just after its call, or to just before.
  Arrival finish(Direction direction);
  /// Completes the step or the finish that a breakpoint has just cut short.
  Arrival resumeStep();
  /// To the next breakpoint of any thread.
  Arrival resume(Direction direction);

private:
  /// The `hidden` innermost frames are not shown: they are inlined and have not begun, or have just returned.
  void moveTo(Moment moment, uint32_t hidden);
  void view(std::shared_ptr<const Stack> stack, uint32_t hidden);
  std::shared_ptr<const Stack> stackOf(const ThreadPlace &thread);
  TraceTime timeOf(Moment moment);
  /// The innermost of a stop's frames that stepping shows, if that one starts a line.
  std::optional<uint32_t> shownFrame(const Stop &stop) const;
  std::optional<uint32_t> frameOutside(const Stop &stop, const Frame &frame, bool includesFrame) const;
  Arrival arriveAt(Moment moment, uint32_t hidden, Arrival arrival, bool checksBreakpoints);
  Arrival arriveAtHit(const Hit &hit);
  Arrival arriveAtLimit(Direction direction);
  Arrival finishInlined(Direction direction);

  Debuggee &debuggee_;
  Breakpoints breakpoints_;
  LineStepper stepper_;
  TraceTime time_;
  scan::Instant now_;
  bool isBeforeStart_ = false; // so a breakpoint at the first line is still to come
  std::optional<Context> here_;
  std::vector<Frame> frames_;
  bool isCut_ = false;
  size_t selected_ = 0;
  std::function<Arrival()> restOfStep_;
};

} // namespace memreel::debugger
