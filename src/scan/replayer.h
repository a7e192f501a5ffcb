// Starts the replays that walkers read, and keeps their compiled code.
#pragma once

#include "replay/contents.h"

namespace memreel::scan {

using replay::Record;
using replay::Sieve;
using replay::SiteTest;
using replay::ValueTest;
using replay::WatchedAddresses;

/// The records of one epoch, batch by batch.
class EpochReplay {
public:
  virtual ~EpochReplay() = default;
  /// Valid until the next call. Do not call it after the batch that ends the epoch.
  virtual const replay::RecordBatch &next() = 0;
  /// Owns the stacks that the notices of all its batches point at.
  virtual std::shared_ptr<const void> stacks() const = 0;
};

struct Watchers {
  std::function<replay::OrderedWatcher &(const replay::EpochEntry &)> of;
  replay::ShortcutsOf shortcutsOf;
};

/// Any thread may use it. One with a sieve compiles its own code, so keep it for as long as the sieve serves.
class Replayer {
public:
  /// Reports every tick.
  explicit Replayer(const Trace &trace, bool countsInstructions = false);
  Replayer(const Trace &trace, Sieve sieve);
  /// Reports no access, and has each epoch shown to a watcher, operation by operation.
  Replayer(const Trace &trace, const Watchers &watchers);
  /// Reports no access: only stamps, and the calls and frames at each.
  static Replayer ofStamps(const Trace &trace);

  /// If an epoch fails, its ticks since the last checkpoint are in doubt. To mark them as they come, a replay that has
  /// to hand out ticks which no checkpoint has confirmed yet first verifies the whole epoch. This saves that time, for
  /// a user who can take the doubt afterwards from EpochFailure::doubtFrom.
  void markDoubtsLate() { marksDoubtsLate_ = true; }

  const Trace &trace() const { return trace_; }
  bool countsInstructions() const { return programs_->yield() == replay::Yield::RecordsAndInstructions; }
  bool sifts() const { return programs_->yield() == replay::Yield::Sifted; }
  std::unique_ptr<EpochReplay> start(const replay::EpochEntry &epoch, WatchedAddresses watched = {}) const;

private:
  const Trace &trace_;
  std::shared_ptr<replay::ProgramCache> programs_;
  bool marksDoubtsLate_ = false;
  decltype(Watchers::of) watcherOf_;
};

struct Verdict {
  EpochSummary summary; // of all that replays
  const replay::EpochFailure *failure = nullptr;
};
/// Replays an epoch, given by its index, as fast as it can be and with every check.
Verdict verify(const Trace &trace, size_t epoch);

} // namespace memreel::scan
