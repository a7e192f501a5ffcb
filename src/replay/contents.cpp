#include "replay/contents.h"

#include <set>

#include <algorithm>
#include <fmt/format.h>

namespace memreel {
namespace {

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
  for (const replay::Yield yield :
       {replay::Yield::Counts, replay::Yield::Records, replay::Yield::RecordsAndInstructions})
    programs_[static_cast<size_t>(yield)] = std::make_shared<replay::ProgramCache>(catalog_, yield);
  programs_[static_cast<size_t>(replay::Yield::Sifted)] =
      std::make_shared<replay::ProgramCache>(catalog_, replay::Sieve{[](const Site &) { return replay::SiteTest(); }});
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
                                                              replay::ProgramCache &programs,
                                                              replay::WatchedAddresses watched) const {
  return std::make_unique<replay::Machine>(file_, programs.of(stream(epoch.epoch.stream).process), epoch, watched);
}

const replay::EpochFailure *Trace::Contents::noteOutcome(const replay::Machine &machine) const {
  const std::lock_guard lock(mutex_);
  std::optional<replay::EpochFailure> &known = outcomes_[&machine.epoch()];
  if (!known)
    known = machine.failure();
  return machine.failure() && known ? &*known : nullptr;
}

std::optional<const replay::EpochFailure *> Trace::Contents::outcomeOf(const replay::EpochEntry &epoch) const {
  const std::lock_guard lock(mutex_);
  const auto known = outcomes_.find(&epoch);
  if (known == outcomes_.end())
    return std::nullopt;
  const std::optional<replay::EpochFailure> &failure = known->second;
  return failure ? &*failure : nullptr;
}

void Trace::Contents::forEachFunctionCode(const std::function<void(const replay::FunctionCode &)> &visit) const {
  std::set<std::pair<uint32_t, uint32_t>> functions; // processes share them
  for (const auto &[id, function] : index().functions)
    functions.emplace(function.definition.module, function.definition.index);
  for (const auto &[module, function] : functions) {
    const replay::FunctionCode *code = nullptr;
    try {
      code = &catalog().module(module).function(function);
    } catch (const Error &) {
      continue; // the epochs that run it say so
    }
    visit(*code);
  }
}

} // namespace memreel
