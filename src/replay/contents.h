// All that a Trace and its cursors share.
#pragma once

#include "replay/call_paths.h"
#include "replay/machine.h"

namespace memreel {

class Trace::Contents {
public:
  explicit Contents(const std::string &path);

  const replay::TraceIndex &index() const { return file_.index(); }
  const replay::TraceFile &file() const { return file_; }
  const replay::Catalog &catalog() const { return catalog_; }
  const std::vector<Stream> &streams() const { return streams_; }
  const std::vector<Epoch> &epochs() const { return epochs_; }
  replay::CallPaths &callPaths() const { return callPaths_; }

  /// These throw Error for what the trace does not have.
  const Stream &stream(uint32_t id) const;
  std::span<const replay::EpochEntry *const> onlyEpoch(const Epoch &epoch) const;
  /// In order.
  std::span<const replay::EpochEntry *const> epochsOf(uint32_t stream) const;

  size_t indexOf(const replay::EpochEntry &epoch) const { return &epoch - index().epochs.data(); }

  /// Those that all users of the trace share. For Yield::Sifted, they report only stamps and the calls at each.
  const std::shared_ptr<replay::ProgramCache> &programs(replay::Yield yield) const {
    return programs_[static_cast<size_t>(yield)];
  }
  std::unique_ptr<replay::Machine> startReplay(const replay::EpochEntry &epoch, replay::ProgramCache &programs,
                                               replay::WatchedAddresses watched = {}) const;
  std::unique_ptr<replay::Machine> startReplay(const replay::EpochEntry &epoch,
                                               replay::Yield yield = replay::Yield::Records) const {
    return startReplay(epoch, *programs(yield));
  }

  /// Keeps how a finished replay went, and returns why it failed, or null.
  const replay::EpochFailure *noteOutcome(const replay::Machine &machine) const;
  /// Nothing if no replay of the epoch has finished yet. Otherwise why it fails, or null.
  std::optional<const replay::EpochFailure *> outcomeOf(const replay::EpochEntry &epoch) const;

  /// Visits each function that ran once, in an order that depends only on the trace. It passes over damaged ones, from
  /// which no access comes.
  void forEachFunctionCode(const std::function<void(const replay::FunctionCode &)> &visit) const;

private:
  replay::TraceFile file_;
  replay::Catalog catalog_;
  std::vector<Stream> streams_; // by id
  std::vector<Epoch> epochs_;
  std::unordered_map<uint32_t, std::vector<const replay::EpochEntry *>> epochsByStream_;
  std::array<std::shared_ptr<replay::ProgramCache>, 4> programs_; // by Yield
  mutable std::mutex mutex_;
  mutable std::map<const replay::EpochEntry *, std::optional<replay::EpochFailure>> outcomes_;
  mutable replay::CallPaths callPaths_;
};

} // namespace memreel
