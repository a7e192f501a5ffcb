#include "replay/contents.h"

#include <algorithm>
#include <fmt/format.h>

namespace memreel {
namespace {

/// Beyond this many, those that no replay is using are dropped.
constexpr size_t kKeptPrograms = 16;

Ending endingOf(format::StopKind kind) {
  switch (kind) {
  case format::StopKind::Settled:
    return Ending::Settled;
  case format::StopKind::Fault:
    return Ending::Fault;
  case format::StopKind::Derailed:
    return Ending::Derailed;
  default:
    return Ending::Abrupt;
  }
}

Stream describe(const replay::StreamEntry &entry, const std::vector<Process> &processes) {
  const format::StreamDefinition &definition = entry.definition;
  Stream stream;
  stream.id = definition.id;
  stream.process = definition.process;
  stream.pid = std::ranges::lower_bound(processes, definition.process, {}, &Process::id)->pid;
  stream.thread = definition.thread;
  stream.systemThreadId = definition.systemThreadId;
  if (!entry.end)
    return stream;
  const format::Stop &stop = entry.end->stop;
  stream.ending = endingOf(stop.kind);
  stream.signal = stop.signal;
  stream.faultInstruction = stop.instruction;
  const bool hasAddress =
      stream.ending == Ending::Fault || stop.faultAddress != 0 || stop.access != format::FaultAccess::Unknown;
  if (hasAddress && stop.access != format::FaultAccess::NoAddress)
    stream.faultAddress = stop.faultAddress;
  return stream;
}

} // namespace

Trace::Contents::Contents(const std::string &path) : file_(path), catalog_(file_.index()) {
  for (const auto &[id, entry] : index().streams)
    streams_.push_back(describe(entry, index().processes));
  for (const replay::EpochEntry &entry : index().epochs) {
    epochs_.push_back(entry.epoch);
    epochsByStream_[entry.epoch.stream].push_back(&entry);
  }
  for (auto &[stream, epochs] : epochsByStream_)
    std::ranges::sort(epochs, {}, [](const replay::EpochEntry *entry) { return entry->epoch.index; });
}

const Stream &Trace::Contents::stream(uint32_t id) const {
  const auto found = std::ranges::lower_bound(streams_, id, {}, &Stream::id);
  if (found == streams_.end() || found->id != id)
    throw Error(fmt::format("the trace has no stream {}; use a position that was printed for this trace", id));
  return *found;
}

std::span<const replay::EpochEntry *const> Trace::Contents::epochsOf(uint32_t stream) const {
  const auto found = epochsByStream_.find(stream);
  return found == epochsByStream_.end() ? std::span<const replay::EpochEntry *const>() : found->second;
}

std::span<const replay::EpochEntry *const> Trace::Contents::onlyEpoch(const Epoch &epoch) const {
  const auto epochs = epochsOf(epoch.stream);
  const auto found =
      std::ranges::lower_bound(epochs, epoch.index, {}, [](const auto *entry) { return entry->epoch.index; });
  if (found == epochs.end() || (*found)->epoch.index != epoch.index)
    throw Error(
        fmt::format("the trace has no epoch {} of stream {}; take one from Trace::epochs", epoch.index, epoch.stream));
  return {found, 1};
}

std::unique_ptr<replay::Machine> Trace::Contents::startReplay(const replay::EpochEntry &epoch,
                                                              replay::Yield yield) const {
  const uint32_t process = stream(epoch.epoch.stream).process;
  std::unique_lock lock(mutex_);
  if (programs_.size() > kKeptPrograms && !programs_.contains({process, yield}))
    std::erase_if(programs_, [](const auto &entry) { return entry.second.use_count() == 1; });
  std::shared_ptr<replay::Program> &known = programs_[{process, yield}];
  if (!known)
    known = std::make_shared<replay::Program>(catalog_, process, yield);
  std::shared_ptr<replay::Program> program = known;
  lock.unlock();
  try {
    return std::make_unique<replay::Machine>(file_, std::move(program), epoch);
  } catch (const Error &error) {
    replay::throwFailure(epoch.epoch, error.what());
  }
}

} // namespace memreel
