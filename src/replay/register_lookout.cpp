#include "replay/register_lookout.h"

#include "replay/control_flow.h"
#include "replay/recipe_check.h"

namespace memreel::replay {
namespace {

using format::Opcode;

/// Visits the operations with ticks that `edges` lead to first. A range may be empty, and then takes none.
template <class Visit>
void forEachNearestTick(const Function &function, const std::vector<std::vector<uint32_t>> &edges,
                        std::vector<uint32_t> pending, Visit visit) {
  std::vector<bool> seen(function.ops.size());
  while (!pending.empty()) {
    const uint32_t from = pending.back();
    pending.pop_back();
    for (const uint32_t next : edges[from]) {
      if (seen[next])
        continue;
      seen[next] = true;
      if (function.ops[next].site)
        visit(function.ops[next]);
      if (!format::takesOneTick(function.ops[next].opcode))
        pending.push_back(next);
    }
  }
}

} // namespace

bool setsRegister(const Op &op, uint32_t index) {
  return index - op.result < wordsWritten(op) && !(op.flags & format::kReloads);
}

RegisterLookout::RegisterLookout(const Function &function, uint32_t depth, uint32_t index) : wantedDepth_(depth) {
  std::vector<uint32_t> setters;
  for (const Op &op : function.ops) {
    if (op.site) {
      firstSite_ = firstSite_ ? firstSite_ : op.site;
      marks_.resize(op.site - firstSite_ + siteCountOf(op.opcode));
    }
    if (leavesFunction(op))
      mark(op, kLeaves);
    if (!setsRegister(op, index))
      continue;
    if (op.site)
      mark(op, op.opcode == Opcode::Call ? kLeaves : kAlways); // a call sets its result as control comes back
    else
      setters.push_back(indexOf(op));
  }
  const ControlFlow flow(function);
  forEachNearestTick(function, flow.predecessors, setters, [this](const Op &op) { mark(op, kLeadsToSetter); });
  forEachNearestTick(function, flow.successors, setters, [this](const Op &op) { mark(op, kFollowsSetter); });
}

void RegisterLookout::mark(const Op &op, Mark with) {
  for (unsigned i = 0; i < siteCountOf(op.opcode); ++i)
    marks_[op.site - firstSite_ + i] |= with;
}

void RegisterLookout::beginEpoch(uint64_t firstTick, uint64_t untilTick) {
  depth_ = {};
  tick_ = firstTick;
  untilTick_ = untilTick;
  previous_ = kLeaves;
  runsAnother_ = false;
  lastCandidate_.reset();
}

void RegisterLookout::take(std::span<const Record> batch) {
  for (const Record &record : batch) {
    if (tick_ >= untilTick_)
      return;
    if (!isNotice(record.site)) {
      if (depth_.depth() == wantedDepth_)
        look(record);
      ++tick_;
    }
    depth_.take(record);
    if (depth_.depth() < wantedDepth_ || (record.site == &kNotices.enter && depth_.depth() == wantedDepth_)) {
      previous_ = kLeaves;
      runsAnother_ = false;
    }
  }
}

void RegisterLookout::look(const Record &record) {
  const size_t index =
      (reinterpret_cast<uintptr_t>(record.site) - reinterpret_cast<uintptr_t>(firstSite_)) / sizeof(ReplaySite);
  if (record.site != &kIdleSite)
    runsAnother_ = index >= marks_.size();
  const uint8_t marks = index < marks_.size() ? marks_[index] : kAlways | kLeaves;
  const bool passedSetter = (previous_ & kLeadsToSetter) && (marks & kFollowsSetter);
  if (!runsAnother_ && (passedSetter || (previous_ & kLeaves) || (marks & kAlways)))
    lastCandidate_ = tick_;
  previous_ = marks;
}

} // namespace memreel::replay
