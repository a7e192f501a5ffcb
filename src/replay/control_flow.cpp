#include "replay/control_flow.h"

#include <algorithm>
#include <ranges>

namespace memreel::replay {
namespace {

using format::Opcode;

/// Numbers what reaches `exit`, in the post-order of a walk against the flow.
std::vector<uint32_t> walkBackFrom(uint32_t exit, const ControlFlow &flow) {
  std::vector<uint32_t> order;
  std::vector<bool> seen(flow.predecessors.size());
  std::vector<std::pair<uint32_t, size_t>> path{{exit, 0}};
  while (!path.empty()) {
    auto &[node, next] = path.back();
    if (next == flow.predecessors[node].size()) {
      order.push_back(node);
      path.pop_back();
    } else if (const uint32_t earlier = flow.predecessors[node][next++]; !seen[earlier]) {
      seen[earlier] = true;
      path.emplace_back(earlier, 0);
    }
  }
  return order;
}

} // namespace

ControlFlow::ControlFlow(const Function &function)
    : successors(function.ops.size()), predecessors(function.ops.size()) {
  for (const Op &op : function.ops) {
    const auto link = [&](uint32_t to) {
      successors[indexOf(op)].push_back(to);
      predecessors[to].push_back(indexOf(op));
    };
    if (op.opcode == Opcode::Jump || op.opcode == Opcode::Branch)
      link(op.target);
    if (op.opcode == Opcode::Switch)
      for (const SwitchCase &option : std::span(function.cases).subspan(op.list.first, op.list.count))
        link(option.target);
    if (op.opcode != Opcode::Jump && op.opcode != Opcode::Unreachable && !leavesFunction(op))
      link(indexOf(op) + 1);
  }
}

/// Immediate post-dominators, found by intersecting paths in the tree until nothing changes.
std::vector<uint32_t> findMeetingPoints(const Function &function) {
  ControlFlow flow(function);
  const uint32_t exit = function.ops.size();
  const bool returns = std::ranges::any_of(function.ops, leavesFunction);
  flow.predecessors.emplace_back();
  for (const Op &op : function.ops) {
    if (returns ? leavesFunction(op) : op.opcode == Opcode::Unreachable) {
      flow.successors[indexOf(op)].push_back(exit);
      flow.predecessors[exit].push_back(indexOf(op));
    }
  }
  const std::vector<uint32_t> order = walkBackFrom(exit, flow);
  std::vector<uint32_t> rank(exit + 1);
  for (uint32_t i = 0; i < order.size(); ++i)
    rank[order[i]] = i;

  std::vector<uint32_t> meeting(exit + 1, kNoOperation);
  meeting[exit] = exit;
  const auto common = [&](uint32_t one, uint32_t other) {
    while (one != other) {
      uint32_t &lower = rank[one] < rank[other] ? one : other;
      lower = meeting[lower];
    }
    return one;
  };
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t i = order.size() - 1; i-- > 0;) {
      uint32_t found = kNoOperation;
      for (const uint32_t next : flow.successors[order[i]])
        if (meeting[next] != kNoOperation)
          found = found == kNoOperation ? next : common(found, next);
      changed |= meeting[order[i]] != found;
      meeting[order[i]] = found;
    }
  }
  meeting.pop_back();
  std::ranges::replace(meeting, exit, kNoOperation);
  return meeting;
}

std::vector<bool> findOperationsBoundFor(const Op &goal) {
  const std::vector<Op> &ops = goal.function->ops;
  ControlFlow flow(*goal.function);
  flow.predecessors.emplace_back();
  for (const Op &op : ops)
    if (&op != &goal && (leavesFunction(op) || op.opcode == Opcode::Unreachable))
      flow.predecessors.back().push_back(indexOf(op));
  for (const uint32_t next : flow.successors[indexOf(goal)])
    std::erase(flow.predecessors[next], indexOf(goal));
  std::vector<bool> isBound(ops.size() + 1, true);
  for (const uint32_t avoiding : walkBackFrom(ops.size(), flow))
    isBound[avoiding] = false;
  isBound.pop_back();
  return isBound;
}

bool neverReturns(const Op &call) {
  if (leavesFunction(call))
    return false;
  const Op *next = &call + 1;
  // An endless loop of jumps must not hold this up.
  for (size_t jumps = 0; next->opcode == Opcode::Jump && jumps < call.function->ops.size(); ++jumps)
    next = &call.function->ops[next->target];
  return next->opcode == Opcode::Unreachable;
}

} // namespace memreel::replay
