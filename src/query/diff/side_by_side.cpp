// Interprets two runs side by side, and after each difference in path brings them together again.
#include "query/diff/comparer.h"
#include "replay/control_flow.h"
#include "replay/path_reader.h"
#include "replay/source_locations.h"

#include <algorithm>
#include <unordered_map>

namespace memreel::query {
namespace {

using format::Opcode;
using replay::Op;
using replay::PathStep;

constexpr uint64_t kTicksPerAdvance = 1U << 18;

/// Differences, of which each line and kind is listed once, with a count.
class LineList {
public:
  explicit LineList(std::vector<Difference> &list) : list_(list) {}

  /// `describe` gives the Difference if the line is new.
  template <class Describe>
  void add(DifferenceKind kind, const SourceLocation *location, const Describe &describe) {
    const auto [known, isNew] = indices_.try_emplace({kind, location});
    if (isNew)
      known->second =
          std::ranges::find_if(
              list_, [&](const Difference &each) { return each.kind == kind && isSameLine(each.location, location); }) -
          list_.begin();
    if (known->second == list_.size())
      list_.push_back(describe());
    else
      ++list_[known->second].count;
  }

private:
  static bool isSameLine(const SourceLocation *one, const SourceLocation *other) {
    return one && other ? one->line == other->line && one->function == other->function && one->file == other->file
                        : one == other;
  }

  std::vector<Difference> &list_;
  std::map<std::pair<DifferenceKind, const SourceLocation *>, size_t> indices_;
};

class SideBySide {
public:
  SideBySide(Comparer &comparer, Ticks from, std::vector<Difference> &found)
      : comparer_(comparer), comparison_(comparer.comparison), found_(found), lines_(found),
        undecided_(comparison_.undecided), reportedTick_(from[0]) {
    for (size_t run = 0; run < 2; ++run) {
      readers_[run].emplace(contents(run), view(run).stream().id, from[run]);
      ticks_[run] = from[run];
      // What leads up to the first tick is no part of the comparison.
      do
        move(run);
      while (steps_[run] && !steps_[run]->op->site);
    }
    // The runs may have come to their starts under different numbers of calls.
    for (size_t run = 0; steps_[0] && steps_[1] && run < 2; ++run)
      extraDepth_[run] = std::max(steps_[0]->depth, steps_[1]->depth) - steps_[run]->depth;
  }

  void run() {
    bool isApart = false; // for a cause that has been noted or skipped
    while (steps_[0] && steps_[1] && !hasAnswer()) {
      if (areTogether()) {
        isApart = compareSteps();
      } else {
        if (!std::exchange(isApart, true))
          noteOtherCode();
        leaveDeeperCalls();
      }
    }
    if (hasAnswer())
      return;
    if ((steps_[0] || steps_[1]) && !isApart)
      notePath(DifferenceKind::End, lastLocation_);
    for (size_t run = 0; run < 2; ++run) {
      if (steps_[run])
        comparison_.apart[run] += contents(run).epochsOf(view(run).stream().id).back()->epoch.endTick - ticks_[run];
      else if (readers_[run]->failure())
        view(run).moveTo(replay::kNever); // which notes the failure
    }
  }

private:
  RunView &view(size_t run) { return comparer_.view(run); }
  const Trace::Contents &contents(size_t run) const { return comparer_.trace(run).contents(); }
  const SourceLocation &locate(size_t run, const Op &op) const { return replay::locate(contents(run), op); }
  uint32_t depthOf(size_t run) const { return steps_[run]->depth + extraDepth_[run]; }
  bool onlyAddresses() const { return comparer_.options.onlyAddresses; }
  bool hasAnswer() const { return !onlyAddresses() && !found_.empty(); }

  void move(size_t run) {
    steps_[run] = readers_[run]->next();
    if (!steps_[run])
      return;
    ticks_[run] = steps_[run]->tick;
    if (run == 0 && ticks_[0] > reportedTick_ + kTicksPerAdvance)
      comparer_.options.advance(ticks_[0] - std::exchange(reportedTick_, ticks_[0]));
  }

  template <class Arrived>
  void moveUntil(size_t run, Arrived hasArrived) {
    const uint64_t from = ticks_[run];
    while (steps_[run] && !hasArrived())
      move(run);
    comparison_.apart[run] += ticks_[run] - from;
  }

  bool areTogether() {
    const Op &one = *steps_[0]->op;
    const Op &other = *steps_[1]->op;
    return depthOf(0) == depthOf(1) && operations_.areEqual(&one, &other, [&] {
      return replay::indexOf(one) == replay::indexOf(other) && one.function->ops.size() == other.function->ops.size() &&
             isSameLocation(locate(0, one), locate(1, other));
    });
  }

  /// Moves past them. Returns whether they led different ways.
  bool compareSteps() {
    const Op &op = *steps_[0]->op;
    const uint32_t depth = depthOf(0);
    const bool branches = op.opcode == Opcode::Branch || op.opcode == Opcode::Switch;
    const bool parts = branches && steps_[0]->extent != steps_[1]->extent;
    const bool isSkipped = parts && isSkippedAt(&locate(0, op));
    comparison_.branches += branches;
    if (steps_[0]->untracedResult != steps_[1]->untracedResult)
      comparer_.addresses.learnFromResult(steps_[0]->untracedResult, steps_[1]->untracedResult);
    if (op.opcode == Opcode::Load || op.opcode == Opcode::Store || format::isRange(op.opcode))
      compareAccesses(op);
    if (op.opcode == Opcode::Call) {
      calls_.resize(depth + 1);
      calls_.back() = op.site->location;
    }
    if (op.site)
      lastLocation_ = op.site->location;
    afterCall_ = op.opcode == Opcode::Call;
    const Ticks ticksAtBranch = ticks_;
    move(0);
    move(1);
    if (!parts)
      return false;
    Difference difference = pathDifference(DifferenceKind::Branch, &locate(0, op));
    meetAfter(op, depth);
    // Without --addresses, a branch counts only if it changes which accesses or calls follow.
    if (!isSkipped && (onlyAddresses() || ticks_ != ticksAtBranch))
      lines_.add(difference.kind, difference.location, [&] { return difference; });
    return true;
  }

  bool isSkippedAt(const SourceLocation *location) {
    if (comparer_.skips.empty())
      return false;
    view(0).moveTo(ticks_[0]);
    return comparer_.skips.hidesCode(location, view(0));
  }

  void compareAccesses(const Op &op) {
    const PathStep &one = *steps_[0];
    const PathStep &other = *steps_[1];
    if (one.extent == 0 && other.extent == 0)
      return;
    // A view names memory as of the tick that it last took, and a block may have been allocated just before this one.
    bool tookBoth = true;
    for (size_t run = 0; run < 2; ++run)
      tookBoth &= view(run).moveTo(steps_[run]->tick) && steps_[run]->extent != 0 && view(run).next();
    if (one.extent != other.extent)
      noteAccess(lines_, DifferenceKind::Size, op, &PathStep::address);
    if (!tookBoth)
      return;
    if (!onlyAddresses())
      return one.extent == other.extent ? compareValues(op) : void();
    ++comparison_.accesses;
    if ((op.opcode != Opcode::Copy || compareAddresses(op, &PathStep::source)) &&
        compareAddresses(op, &PathStep::address) && op.opcode != Opcode::Copy && one.extent == other.extent)
      comparer_.addresses.learnFromAccess(view(0).access(), view(1).access());
  }

  bool compareAddresses(const Op &op, uint64_t PathStep::*address) {
    const Sameness sameness = comparer_.addresses.compare(steps_[0]->*address, steps_[1]->*address);
    if (sameness == Sameness::Different || sameness == Sameness::Undecided)
      noteAccess(sameness == Sameness::Different ? lines_ : undecided_, DifferenceKind::Address, op, address);
    comparison_.assumed += sameness == Sameness::Environment;
    return sameness == Sameness::Same;
  }

  /// A range takes a tick for each piece, and a copy two.
  void compareValues(const Op &op) {
    const uint64_t pieces = format::isRange(op.opcode) ? (steps_[0]->extent - 1) / format::kRangePieceBytes + 1 : 1;
    uint64_t left = op.opcode == Opcode::Copy ? 2 * pieces : pieces;
    std::optional<Difference> difference = comparer_.compareAccesses();
    while (!difference && --left > 0 && view(0).next() && view(1).next())
      difference = comparer_.compareAccesses();
    if (difference)
      found_.push_back(std::move(*difference));
  }

  /// Where all ways on from the branch meet, or else where its function has returned.
  void meetAfter(const Op &branch, uint32_t depth) {
    const replay::Function &function = *branch.function;
    auto [known, isNew] = meetings_.try_emplace(&function);
    if (isNew)
      known->second = replay::findMeetingPoints(function);
    uint32_t meeting = known->second[replay::indexOf(branch)];
    while (meeting != replay::kNoOperation && function.ops[meeting].opcode < Opcode::Load)
      ++meeting;
    const std::string_view name = replay::locate(contents(0), function).function;
    for (size_t run = 0; run < 2; ++run)
      moveUntil(run, [&] {
        const Op &op = *steps_[run]->op;
        return depthOf(run) < depth || (depthOf(run) == depth && replay::indexOf(op) == meeting &&
                                        replay::locate(contents(run), *op.function).function == name);
      });
  }

  void leaveDeeperCalls() {
    const uint32_t least = std::min(depthOf(0), depthOf(1));
    const uint32_t limit = depthOf(0) == depthOf(1) ? least : least + 1;
    for (size_t run = 0; run < 2; ++run)
      moveUntil(run, [&] { return depthOf(run) < limit; });
  }

  /// With no branch to blame, a call has led to other code, or untraced code under it has.
  void noteOtherCode() {
    const uint32_t depth = std::max(depthOf(0), depthOf(1));
    const SourceLocation *call = afterCall_ ? lastLocation_ : depth - 1 < calls_.size() ? calls_[depth - 1] : nullptr;
    notePath(call ? DifferenceKind::Call : DifferenceKind::Entry, call ? call : &locate(0, *steps_[0]->op));
  }

  Difference pathDifference(DifferenceKind kind, const SourceLocation *location) {
    Difference difference{kind, location};
    for (size_t run = 0; run < 2; ++run) {
      difference.runs[run] = view(run).actionAt(ticks_[run]);
      difference.runs[run].next = steps_[run] ? &locate(run, *steps_[run]->op) : nullptr;
    }
    return difference;
  }

  void notePath(DifferenceKind kind, const SourceLocation *location) {
    if (!isSkippedAt(location))
      lines_.add(kind, location, [&] { return pathDifference(kind, location); });
  }

  void noteAccess(LineList &list, DifferenceKind kind, const Op &op, uint64_t PathStep::*address) {
    if (comparer_.skips.hidesAccess(op.site->location, view(0), steps_[0]->*address))
      return;
    list.add(kind, op.site->location, [&] {
      Difference difference{kind, op.site->location,
                            op.site[op.opcode == Opcode::Copy].kind == SiteKind::Write &&
                                address == &PathStep::address};
      for (size_t run = 0; run < 2; ++run)
        difference.runs[run] = view(run).accessAt(steps_[run]->tick, steps_[run]->*address, steps_[run]->extent);
      return difference;
    });
  }

  Comparer &comparer_;
  Comparison &comparison_;
  std::vector<Difference> &found_;
  LineList lines_;
  LineList undecided_;

  std::array<std::optional<replay::PathReader>, 2> readers_;
  std::array<const PathStep *, 2> steps_{};
  Ticks ticks_{};
  std::array<uint32_t, 2> extraDepth_{};
  uint64_t reportedTick_;
  PairCache operations_;
  std::unordered_map<const replay::Function *, std::vector<uint32_t>> meetings_;
  std::vector<const SourceLocation *> calls_; // by depth
  const SourceLocation *lastLocation_ = nullptr;
  bool afterCall_ = false;
};

} // namespace

std::optional<Difference> findFirstDifferenceSideBySide(Comparer &comparer, Ticks from) {
  std::vector<Difference> found;
  SideBySide(comparer, from, found).run();
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

void listDependentLines(Comparer &comparer, Ticks from) {
  SideBySide(comparer, from, comparer.comparison.differences).run();
}

} // namespace memreel::query
