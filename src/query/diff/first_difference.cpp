// Finds the first difference at the speed of compiled replay, and interprets only the branches that led to it.
#include "query/diff/address_pairing.h"
#include "replay/path_reader.h"
#include "replay/whereabouts.h"

#include <algorithm>

namespace memreel::query {
namespace {

constexpr uint64_t kTicksPerAdvance = 1U << 20;
constexpr size_t kMostShownBytes = 16;

bool isSameSite(const Site &one, const Site &other) {
  // A call has a second site, of the kind Other, which a replay may use if no traced code runs under it.
  const auto kindOf = [](const Site &site) { return site.kind == SiteKind::Call ? SiteKind::Other : site.kind; };
  return kindOf(one) == kindOf(other) && one.size == other.size && isSameLocation(*one.location, *other.location);
}

class FirstDifference {
public:
  FirstDifference(AddressPairing &memory, StreamPair streams, Comparison &comparison)
      : memory_(memory), streams_(streams), comparison_(comparison),
        readers_{replay::TickReader(contents(0), streams[0]->id), replay::TickReader(contents(1), streams[1]->id)} {}

  std::optional<Difference> find(const Advance &advance) {
    for (uint64_t ticks = 1;; ++ticks) {
      const std::array sites{readers_[0].next(), readers_[1].next()};
      if (!sites[0] && !sites[1])
        return std::nullopt;
      if (!sites[0] || !sites[1] ||
          !sites_.areEqual(sites[0], sites[1], [&] { return isSameSite(*sites[0], *sites[1]); }))
        return explainPaths(sites);
      if (sites[0]->kind <= SiteKind::Write)
        if (std::optional<Difference> difference = compareAccesses())
          return difference;
      lastSite_ = sites[0];
      lastTicks_ = {readers_[0].tick(), readers_[1].tick()};
      if (ticks % kTicksPerAdvance == 0)
        advance(kTicksPerAdvance);
    }
  }

private:
  const Trace::Contents &contents(size_t run) const { return memory_.view(run).trace().contents(); }

  std::optional<Difference> compareAccesses() {
    const Access &one = *memory_.view(0).seek(readers_[0].tick());
    const Access &other = *memory_.view(1).seek(readers_[1].tick());
    ++comparison_.accesses;
    if (!memory_.isSameAddress(one.address, other.address))
      return describe(DifferenceKind::Address, {&one, &other});
    if (one.value.size() != other.value.size())
      return describe(DifferenceKind::Size, {&one, &other});
    if (const std::optional<size_t> offset = memory_.firstDifference(one, other))
      return describeValues({&one, &other}, *offset);
    return std::nullopt;
  }

  Difference describe(DifferenceKind kind, std::array<const Access *, 2> accesses) {
    Difference difference{kind, accesses[0]->site->location, accesses[0]->isWrite()};
    for (size_t run = 0; run < 2; ++run)
      difference.runs[run] = accessAction(memory_.view(run), accesses[run]->position.tick, accesses[run]->address,
                                          accesses[run]->value.size());
    difference.stack = stackAt(readers_[0].tick(), difference.location);
    return difference;
  }

  /// Of a long value, only a part around the first difference.
  Difference describeValues(std::array<const Access *, 2> accesses, size_t offset) {
    Difference difference = describe(DifferenceKind::Value, accesses);
    size_t size = accesses[0]->value.size();
    const size_t first = size <= kMostShownBytes ? 0 : offset - offset % sizeof(uint64_t);
    if (size > kMostShownBytes)
      size = std::min(size - first, sizeof(uint64_t));
    for (size_t run = 0; run < 2; ++run) {
      RunAction &action = difference.runs[run];
      const auto bytes = accesses[run]->value.subspan(first, size);
      action.place = memory_.view(run).place(accesses[run]->address + first, size);
      action.value.assign(bytes.begin(), bytes.end());
      if (uint64_t pointer = 0; size == sizeof pointer) {
        std::memcpy(&pointer, bytes.data(), size);
        action.pointee = memory_.view(run).place(pointer, 1).name;
      }
    }
    return difference;
  }

  Difference explainPaths(std::array<const Site *, 2> sites) {
    Difference difference{sites[0] && sites[1] ? DifferenceKind::Entry : DifferenceKind::End};
    for (size_t run = 0; run < 2; ++run) {
      difference.runs[run] = memory_.view(run).actionAt(readers_[run].tick());
      difference.runs[run].next = sites[run] && sites[run] != &replay::kIdleSite ? sites[run]->location : nullptr;
    }
    difference.location = lastSite_ ? lastSite_->location : (sites[0] ? sites[0] : sites[1])->location;
    if (!lastSite_)
      return difference;
    if (findFork(difference)) {
      difference.stack = stackAt(readers_[0].tick(), difference.location);
    } else {
      if (difference.kind == DifferenceKind::Entry && lastSite_->kind != SiteKind::Return)
        difference.kind = DifferenceKind::Call;
      difference.stack = stackAt(lastTicks_[0], difference.location);
    }
    return difference;
  }

  /// Looks at the operations between the last tick that the runs had in common and the next.
  bool findFork(Difference &difference) {
    std::array<replay::PathReader, 2> paths{replay::PathReader(contents(0), streams_[0]->id, lastTicks_[0]),
                                            replay::PathReader(contents(1), streams_[1]->id, lastTicks_[1])};
    const auto next = [&](size_t run) {
      const replay::PathStep *step = paths[run].next();
      while (step && step->tick <= lastTicks_[run])
        step = paths[run].next();
      return step && step->tick == readers_[run].tick() ? step : nullptr;
    };
    while (true) {
      const std::array steps{next(0), next(1)};
      if (!steps[0] || !steps[1])
        return false;
      const replay::Op &op = *steps[0]->op;
      const SourceLocation &location = replay::locate(contents(0), op);
      if (op.opcode != steps[1]->op->opcode || !isSameLocation(location, replay::locate(contents(1), *steps[1]->op)))
        return false;
      if (steps[0]->extent == steps[1]->extent)
        continue;
      difference.location = &location;
      difference.kind = format::isControl(op.opcode) ? DifferenceKind::Branch : DifferenceKind::Size;
      difference.isWrite = op.site && op.opcode != format::Opcode::Load;
      for (size_t run = 0; op.site && run < 2; ++run)
        difference.runs[run] =
            accessAction(memory_.view(run), steps[run]->tick, steps[run]->address, steps[run]->extent);
      return true;
    }
  }

  CallStack stackAt(uint64_t tick, const SourceLocation *innermost) const {
    return replay::callsBefore(contents(0), {streams_[0]->id, tick}, innermost).stack;
  }

  AddressPairing &memory_;
  StreamPair streams_;
  Comparison &comparison_;
  std::array<replay::TickReader, 2> readers_;
  PairCache sites_;
  const Site *lastSite_ = nullptr;
  std::array<uint64_t, 2> lastTicks_{};
};

} // namespace

Comparison findFirstDifferences(Runs runs, const Advance &advance) {
  Comparison comparison;
  const std::vector<StreamPair> pairs = pairStreams(runs[0]->trace(), runs[1]->trace());
  comparison.sameBuild = areOneBuild(runs[0]->trace(), runs[1]->trace());
  std::multimap<uint64_t, Difference> byStamp;
  AddressPairing memory(runs);
  for (const StreamPair streams : pairs) {
    if (!streams[0] || !streams[1]) {
      byStamp.emplace(replay::kNever, lackOfThread(runs, streams));
      continue;
    }
    memory.begin(streams);
    if (std::optional<Difference> difference = FirstDifference(memory, streams, comparison).find(advance))
      byStamp.emplace(memory.view(0).stamp(), std::move(*difference));
  }
  for (auto &[stamp, difference] : byStamp)
    comparison.differences.push_back(std::move(difference));
  return comparison;
}

} // namespace memreel::query
