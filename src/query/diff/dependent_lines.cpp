// Walks two runs side by side, and after each difference in path brings them together again.
#include "query/diff/address_pairing.h"
#include "replay/control_flow.h"
#include "replay/path_reader.h"
#include "replay/whereabouts.h"

#include <algorithm>

namespace memreel::query {
namespace {

using format::Opcode;
using replay::Op;
using replay::PathStep;

constexpr uint64_t kTicksPerAdvance = 1U << 18;

class LineFinder {
public:
  LineFinder(Runs runs, const Advance &advance) : runs_(runs), advance_(advance), memory_(runs) {}

  void compare(StreamPair streams) {
    if (!streams[0] || !streams[1])
      return note(lackOfThread(runs_, streams));
    memory_.begin(streams);
    meetings_.clear();
    functions_ = {};
    calls_.clear();
    lastLocation_ = nullptr;
    for (size_t run = 0; run < 2; ++run) {
      readers_[run].emplace(contents(run), streams[run]->id);
      move(run);
    }
    reportedTick_ = ticks_[0];
    bool isApart = false; // for a cause that has been noted
    while (steps_[0] && steps_[1]) {
      if (areTogether()) {
        isApart = compareSteps();
      } else {
        if (!std::exchange(isApart, true))
          noteOtherCode();
        leaveDeeperCalls();
      }
    }
    if ((steps_[0] || steps_[1]) && !isApart)
      note(pathDifference(DifferenceKind::End, lastLocation_));
    for (size_t run = 0; run < 2; ++run)
      if (steps_[run])
        comparison_.apart[run] += contents(run).epochsOf(streams[run]->id).back()->epoch.endTick - ticks_[run];
  }

  Comparison take() { return std::move(comparison_); }

private:
  const Trace::Contents &contents(size_t run) const { return runs_[run]->trace().contents(); }
  const SourceLocation &locate(size_t run, const Op &op) const { return replay::locate(contents(run), op); }

  void move(size_t run) {
    steps_[run] = readers_[run]->next();
    if (!steps_[run])
      return;
    ticks_[run] = steps_[run]->tick;
    if (run == 0 && ticks_[0] > reportedTick_ + kTicksPerAdvance)
      advance_(ticks_[0] - std::exchange(reportedTick_, ticks_[0]));
  }

  template <class Arrived>
  void skipUntil(size_t run, Arrived hasArrived) {
    const uint64_t from = ticks_[run];
    while (steps_[run] && !hasArrived(*steps_[run]))
      move(run);
    comparison_.apart[run] += ticks_[run] - from;
  }

  bool areTogether() {
    const Op &one = *steps_[0]->op;
    const Op &other = *steps_[1]->op;
    return steps_[0]->depth == steps_[1]->depth && functions_.areEqual(&one, &other, [&] {
      return replay::indexOf(one) == replay::indexOf(other) && one.function->ops.size() == other.function->ops.size() &&
             isSameLocation(locate(0, one), locate(1, other));
    });
  }

  /// Moves past them. Returns whether they led different ways.
  bool compareSteps() {
    const PathStep step = *steps_[0];
    const Op &op = *step.op;
    const bool branches = op.opcode == Opcode::Branch || op.opcode == Opcode::Switch;
    const bool parts = branches && step.extent != steps_[1]->extent;
    comparison_.branches += branches;
    if (op.opcode == Opcode::Load || op.opcode == Opcode::Store || format::isRange(op.opcode))
      compareAccesses(op);
    if (op.opcode == Opcode::Call) {
      calls_.resize(step.depth + 1);
      calls_.back() = op.site->location;
    }
    if (op.site)
      lastLocation_ = op.site->location;
    afterCall_ = op.opcode == Opcode::Call;
    move(0);
    move(1);
    if (!parts)
      return false;
    if (!repeats(DifferenceKind::Branch, &locate(0, op)))
      note(pathDifference(DifferenceKind::Branch, &locate(0, op)));
    meetAfter(op, step.depth);
    return true;
  }

  void compareAccesses(const Op &op) {
    const PathStep &one = *steps_[0];
    const PathStep &other = *steps_[1];
    if (one.extent == 0 && other.extent == 0)
      return;
    ++comparison_.accesses;
    for (size_t run = 0; run < 2; ++run)
      if (steps_[run]->extent != 0)
        memory_.view(run).seek(steps_[run]->tick);
    if (one.extent != other.extent)
      noteAccess(DifferenceKind::Size, op, &PathStep::address);
    if (one.extent == 0 || other.extent == 0)
      return;
    if (op.opcode == Opcode::Copy && !memory_.isSameAddress(one.source, other.source))
      noteAccess(DifferenceKind::Address, op, &PathStep::source);
    else if (!memory_.isSameAddress(one.address, other.address))
      noteAccess(DifferenceKind::Address, op, &PathStep::address);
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
      skipUntil(run, [&](const PathStep &step) {
        return step.depth < depth || (step.depth == depth && replay::indexOf(*step.op) == meeting &&
                                      replay::locate(contents(run), *step.op->function).function == name);
      });
  }

  void leaveDeeperCalls() {
    const uint32_t least = std::min(steps_[0]->depth, steps_[1]->depth);
    const uint32_t limit = steps_[0]->depth == steps_[1]->depth ? least : least + 1;
    for (size_t run = 0; run < 2; ++run)
      skipUntil(run, [&](const PathStep &step) { return step.depth < limit; });
  }

  /// With no branch to blame, a call has led to other code, or untraced code under it has.
  void noteOtherCode() {
    const uint32_t depth = std::max(steps_[0]->depth, steps_[1]->depth);
    const SourceLocation *call = afterCall_ ? lastLocation_ : depth - 1 < calls_.size() ? calls_[depth - 1] : nullptr;
    const DifferenceKind kind = call ? DifferenceKind::Call : DifferenceKind::Entry;
    const SourceLocation *location = call ? call : &locate(0, *steps_[0]->op);
    if (!repeats(kind, location))
      note(pathDifference(kind, location));
  }

  Difference pathDifference(DifferenceKind kind, const SourceLocation *location) {
    Difference difference{kind, location};
    for (size_t run = 0; run < 2; ++run) {
      difference.runs[run] = memory_.view(run).actionAt(ticks_[run]);
      difference.runs[run].next = steps_[run] ? &locate(run, *steps_[run]->op) : nullptr;
    }
    return difference;
  }

  void noteAccess(DifferenceKind kind, const Op &op, uint64_t PathStep::*address) {
    if (repeats(kind, op.site->location))
      return;
    Difference difference{kind, op.site->location, op.opcode != Opcode::Load && address == &PathStep::address};
    for (size_t run = 0; run < 2; ++run)
      difference.runs[run] =
          accessAction(memory_.view(run), steps_[run]->tick, steps_[run]->*address, steps_[run]->extent);
    note(std::move(difference));
  }

  using Line = std::tuple<uint32_t, DifferenceKind, std::string_view, std::string_view>;
  static Line lineOf(DifferenceKind kind, const SourceLocation *location) {
    return location ? Line{location->line, kind, location->function, location->file} : Line{0, kind, {}, {}};
  }

  /// Counts it if so.
  bool repeats(DifferenceKind kind, const SourceLocation *location) {
    const auto found = lines_.find(lineOf(kind, location));
    if (found != lines_.end())
      ++comparison_.differences[found->second].count;
    return found != lines_.end();
  }

  void note(Difference difference) {
    if (repeats(difference.kind, difference.location))
      return;
    lines_.emplace(lineOf(difference.kind, difference.location), comparison_.differences.size());
    comparison_.differences.push_back(std::move(difference));
  }

  Runs runs_;
  const Advance &advance_;
  AddressPairing memory_;
  Comparison comparison_;
  std::map<Line, size_t> lines_;

  std::array<std::optional<replay::PathReader>, 2> readers_;
  std::array<const PathStep *, 2> steps_{};
  std::array<uint64_t, 2> ticks_{};
  uint64_t reportedTick_ = 0;
  PairCache functions_;
  std::unordered_map<const replay::Function *, std::vector<uint32_t>> meetings_;
  std::vector<const SourceLocation *> calls_; // by depth
  const SourceLocation *lastLocation_ = nullptr;
  bool afterCall_ = false;
};

} // namespace

Comparison findDependentLines(Runs runs, const Advance &advance) {
  const std::vector<StreamPair> pairs = pairStreams(runs[0]->trace(), runs[1]->trace());
  if (!areOneBuild(runs[0]->trace(), runs[1]->trace()))
    throw Error("the traces are of different builds, whose paths cannot be lined up; record one build with two inputs");
  LineFinder finder(runs, advance);
  for (const StreamPair streams : pairs)
    finder.compare(streams);
  return finder.take();
}

} // namespace memreel::query
