// Steps backwards through the operations of a stream. A replay only runs forwards, so this replays an epoch with
// compiled code up to shortly before the wanted tick, and interprets and keeps a window of steps from there.
#pragma once

#include "replay/step_window.h"

#include <deque>

namespace memreel::query {

/// One step of a replay. It keeps the window that holds the step alive.
struct StepRef {
  std::shared_ptr<const replay::StepWindow> window;
  size_t index = 0;

  const replay::Step *operator->() const { return &window->steps()[index]; }
  const replay::Step &operator*() const { return window->steps()[index]; }
  Position position() const { return {window->epoch().epoch.stream, (*this)->tick}; }
  std::span<const uint64_t> input(uint32_t which) const { return window->input(**this, which); }
  uint64_t word(uint32_t which) const { return input(which).front(); }
  std::span<const uint64_t> result() const { return window->result(**this); }
};

/// An epoch that fails has steps up to its failure, and is named in `failures`.
class ReverseStepper {
public:
  /// `progress` is told of the ticks that have been replayed.
  ReverseStepper(const Trace &trace, std::function<void(uint64_t)> progress)
      : trace_(trace), progress_(std::move(progress)) {}

  const Trace &trace() const { return trace_; }
  uint32_t processOf(const StepRef &moment) const;

  /// The step that takes this tick.
  std::optional<StepRef> at(Position position);
  std::optional<StepRef> lastOf(uint32_t stream);
  std::optional<StepRef> previous(const StepRef &moment);

  /// The step that gave a register the value that `use` saw. That is a Resume if the value was logged there and the
  /// trace does not show how it got into the register.
  std::optional<StepRef> setterOf(const StepRef &use, uint32_t index);
  /// The call whose result a Resume has logged, if any.
  const replay::Op *returningCall(const replay::Step &resume) const;
  /// Whether a register gets that result there, or what an exception brings along.
  bool isGivenAt(const replay::Step &resume, uint32_t index) const;

  /// A sentence for each epoch that has turned out not to replay.
  const std::vector<std::string> &failures() const { return failures_; }

  /// A measure of the time spent so far, in ticks of compiled code, that is the same on every machine.
  uint64_t effort() const { return effort_; }
  void addEffort(uint64_t ticks) { effort_ += ticks; }

private:
  using Window = std::shared_ptr<const replay::StepWindow>;
  Window windowUpTo(const replay::EpochEntry &epoch, uint64_t to, replay::RegisterLookout *lookout = nullptr);
  const replay::EpochEntry *epochBefore(const replay::EpochEntry &epoch);

  const Trace &trace_;
  std::function<void(uint64_t)> progress_;
  std::deque<Window> recent_; // the latest first
  size_t keptSteps_ = 0;      // in those windows
  uint64_t effort_ = 0;
  std::vector<std::string> failures_;
};

/// Where a Resume has logged a register among its values.
std::optional<size_t> liveIndexOf(const replay::Step &resume, uint32_t index);

} // namespace memreel::query
