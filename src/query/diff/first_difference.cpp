// Finds the first difference at the speed of compiled replay, and interprets only the branches that led to it.
#include "query/diff/comparer.h"
#include "replay/path_reader.h"
#include "replay/source_locations.h"
#include "scan/stacks.h"

namespace memreel::query {
namespace {

constexpr uint64_t kTicksPerAdvance = 1U << 20;

bool isSameSite(const Site &one, const Site &other) {
  // A call has a second site, of the kind Other, which a replay may use if no traced code runs under it.
  const auto kindOf = [](const Site &site) { return site.kind == SiteKind::Call ? SiteKind::Other : site.kind; };
  return kindOf(one) == kindOf(other) && one.size == other.size && isSameLocation(*one.location, *other.location);
}

class TickComparison {
public:
  explicit TickComparison(Comparer &comparer) : comparer_(comparer) {}

  std::optional<Difference> find() {
    for (uint64_t ticks = 1;; ++ticks) {
      const std::array sites{view(0).next(), view(1).next()};
      if (!sites[0] && !sites[1])
        return std::nullopt;
      if (!sites[0] || !sites[1] ||
          !sites_.areEqual(sites[0], sites[1], [&] { return isSameSite(*sites[0], *sites[1]); }))
        return explainPaths(sites);
      if (sites[0]->kind <= SiteKind::Write)
        if (std::optional<Difference> difference = comparer_.compareAccesses())
          return difference;
      lastSite_ = sites[0];
      lastTicks_ = {view(0).tick(), view(1).tick()};
      if (ticks % kTicksPerAdvance == 0)
        comparer_.options.advance(kTicksPerAdvance);
    }
  }

private:
  RunView &view(size_t run) { return comparer_.view(run); }
  const Trace::Contents &contents(size_t run) const { return comparer_.trace(run).contents(); }

  std::optional<Difference> explainPaths(std::array<const Site *, 2> sites) {
    // A skip may hide this, and only the interpreter can tell where the paths meet again.
    if (lastSite_ && !comparer_.skips.empty() && comparer_.comparison.sameBuild) {
      comparer_.comparison.accesses -= lastSite_->kind <= SiteKind::Write;
      comparer_.addresses.begin({&view(0).stream(), &view(1).stream()}, lastTicks_);
      return findFirstDifferenceSideBySide(comparer_, lastTicks_);
    }
    Difference difference{sites[0] && sites[1] ? DifferenceKind::Entry : DifferenceKind::End};
    for (size_t run = 0; run < 2; ++run) {
      difference.runs[run] = view(run).actionAt(view(run).tick());
      difference.runs[run].next = sites[run] && sites[run] != &replay::kIdleSite ? sites[run]->location : nullptr;
    }
    difference.location = lastSite_ ? lastSite_->location : (sites[0] ? sites[0] : sites[1])->location;
    if (!lastSite_ || findBranch(difference))
      return difference;
    if (difference.kind == DifferenceKind::Entry && lastSite_->kind != SiteKind::Return)
      difference.kind = DifferenceKind::Call;
    difference.stack =
        scan::callsBefore(comparer_.trace(0), {view(0).stream().id, lastTicks_[0]}, difference.location).stack;
    return difference;
  }

  /// Looks at the operations between the last tick that the runs had in common and the next.
  bool findBranch(Difference &difference) {
    std::array<replay::PathReader, 2> paths{replay::PathReader(contents(0), view(0).stream().id, lastTicks_[0]),
                                            replay::PathReader(contents(1), view(1).stream().id, lastTicks_[1])};
    const auto next = [&](size_t run) {
      const replay::PathStep *step = paths[run].next();
      while (step && step->tick <= lastTicks_[run])
        step = paths[run].next();
      return step && step->tick == view(run).tick() ? step : nullptr;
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
        difference.runs[run] = view(run).accessAt(steps[run]->tick, steps[run]->address, steps[run]->extent);
      return true;
    }
  }

  Comparer &comparer_;
  PairCache sites_;
  const Site *lastSite_ = nullptr; // of the last tick that the runs had in common
  Ticks lastTicks_{};
};

} // namespace

std::optional<Difference> findFirstDifference(Comparer &comparer) { return TickComparison(comparer).find(); }

} // namespace memreel::query
