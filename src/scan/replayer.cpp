#include "scan/replayer.h"

#include <ranges>

namespace memreel::scan {
namespace {

class MachineReplay : public EpochReplay {
public:
  MachineReplay(const Trace &trace, std::unique_ptr<replay::Machine> machine, bool verifiesAhead)
      : trace_(trace), contents_(trace.contents()), machine_(std::move(machine)), snapshots_(machine_->snapshots()),
        outcome_(contents_.outcomeOf(machine_->epoch())), verifiesAhead_(verifiesAhead) {}

  const replay::RecordBatch &next() override {
    batch_ = machine_->run();
    if (batch_.endsEpoch) {
      outcome_ = contents_.noteOutcome(*machine_);
      siteCounts_ = machine_->siteCounts();
      batch_.siteCounts = siteCounts_;
    } else if (!outcome_ && verifiesAhead_ && hasUnconfirmedTicks()) {
      verify();
    }
    batch_.failure = outcome_.value_or(nullptr);
    if (batch_.failure)
      batch_.uncertainFrom = std::min(batch_.uncertainFrom, batch_.failure->doubtFrom);
    return batch_;
  }

  std::shared_ptr<const void> stacks() const override { return snapshots_; }

private:
  bool hasUnconfirmedTicks() const {
    if (machine_->program()->yield() != replay::Yield::Sifted)
      return batch_.endTick > batch_.checkedUntil;
    for (const Record &record : std::views::reverse(batch_.records))
      if (!replay::isNotice(record.site) && !record.site->changesCalls())
        return machine_->epoch().epoch.firstTick + record.clock / sizeof(Record) >= batch_.checkedUntil;
    return false;
  }

  void verify() {
    outcome_ = contents_.outcomeOf(machine_->epoch());
    if (!outcome_)
      outcome_ = scan::verify(trace_, contents_.indexOf(machine_->epoch())).failure;
  }

  const Trace &trace_;
  const Trace::Contents &contents_;
  std::unique_ptr<replay::Machine> machine_;
  std::shared_ptr<const void> snapshots_;
  std::optional<const replay::EpochFailure *> outcome_; // once it is known; null if the epoch does not fail
  bool verifiesAhead_;
  replay::RecordBatch batch_;
  std::vector<replay::SiteCount> siteCounts_;
};

} // namespace

Replayer::Replayer(const Trace &trace, bool countsInstructions)
    : trace_(trace), programs_(trace.contents().programs(countsInstructions ? replay::Yield::RecordsAndInstructions
                                                                            : replay::Yield::Records)) {}

Replayer::Replayer(const Trace &trace, Sieve sieve)
    : trace_(trace), programs_(std::make_shared<replay::ProgramCache>(trace.contents().catalog(), std::move(sieve))) {}

Replayer::Replayer(const Trace &trace, const Watchers &watchers)
    : Replayer(trace, Sieve{[](const replay::ReplaySite &) { return SiteTest(); }, false, watchers.shortcutsOf}) {
  watcherOf_ = watchers.of;
}

Replayer Replayer::ofStamps(const Trace &trace) {
  Replayer replayer(trace);
  replayer.programs_ = trace.contents().programs(replay::Yield::Sifted);
  return replayer;
}

std::unique_ptr<EpochReplay> Replayer::start(const replay::EpochEntry &epoch, WatchedAddresses watched) const {
  std::unique_ptr<replay::Machine> machine = trace_.contents().startReplay(epoch, *programs_, watched);
  if (watcherOf_)
    machine->watchInOrder(watcherOf_(epoch));
  return std::make_unique<MachineReplay>(trace_, std::move(machine), !marksDoubtsLate_);
}

Verdict verify(const Trace &trace, size_t epoch) {
  const auto machine = trace.contents().startReplay(trace.contents().index().epochs[epoch], replay::Yield::Counts);
  const EpochSummary summary = machine->summarize();
  return {summary, trace.contents().noteOutcome(*machine)};
}

} // namespace memreel::scan
