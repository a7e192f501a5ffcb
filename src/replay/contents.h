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

  std::unique_ptr<replay::Machine> startReplay(const replay::EpochEntry &epoch,
                                               replay::Yield yield = replay::Yield::Records) const;

private:
  replay::TraceFile file_;
  replay::Catalog catalog_;
  std::vector<Stream> streams_; // by id
  std::vector<Epoch> epochs_;
  std::unordered_map<uint32_t, std::vector<const replay::EpochEntry *>> epochsByStream_;
  mutable std::mutex mutex_;
  mutable std::map<std::pair<uint32_t, replay::Yield>, std::shared_ptr<replay::Program>> programs_; // by process
  mutable replay::CallPaths callPaths_;
};

} // namespace memreel
