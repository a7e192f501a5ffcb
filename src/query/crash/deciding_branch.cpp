#include "query/crash/deciding_branch.h"

#include "replay/control_flow.h"

#include <algorithm>
#include <ranges>

namespace memreel::query {
namespace {

using format::Opcode;
using replay::Op;
using replay::StepKind;

/// A handler may log or print a backtrace before it aborts, but not for longer than this.
constexpr uint64_t kMostEffort = 2'000'000'000;
constexpr size_t kMostBranches = 4;
constexpr size_t kMostStepsInCondition = 10'000;

bool isBranch(const StepRef &step) { return step->runs(Opcode::Branch) || step->runs(Opcode::Switch); }

OperandBits conditionOf(const StepRef &branch) { return {branch, 0, {0, branch->runs(Opcode::Branch) ? 1U : 64U}}; }

/// Whether the location, or a call that it was inlined at, is on the line of `other`.
bool isOnLineOf(const SourceLocation *location, const SourceLocation &other) {
  for (; location; location = location->inlinedAt)
    if (location->line == other.line && location->file == other.file)
      return true;
  return false;
}

class DecisionSearch {
public:
  explicit DecisionSearch(BackwardSlicer &slicer) : slicer_(slicer), stepper_(slicer.stepper()) {}

  Decision run(const StepRef &fatalCall, bool isAssertion) {
    const uint64_t effortLimit = stepper_.effort() + kMostEffort;
    aimAt(fatalCall);
    std::optional<StepRef> lastBranch;
    StepRef later = fatalCall;
    for (auto step = stepper_.previous(later); step && stepper_.effort() < effortLimit;
         step = stepper_.previous(later = *step)) {
      if (later->depth == depth_ && isUnwinding(*step, later)) {
        isAssertion = false;
        lastBranch.reset();
        aimAt(*step);
        if (!(*step)->runs(Opcode::Call))
          continue; // a cleanup has passed the exception on
        found_.thrower = step;
        if (!replay::neverReturns(*(*step)->op))
          break; // untraced code decided to throw
      } else if ((*step)->depth < depth_ && (*step)->runs(Opcode::Call)) {
        aimAt(*step);
      } else if ((*step)->depth == depth_ && isBranch(*step) && &(*step)->function() == goal_->function) {
        if (!isAssertion && isBound_[replay::indexOf(*(*step)->op)])
          lastBranch = lastBranch ? lastBranch : step;
        else if (!testsExceptionType(*step))
          return withCondition(*step);
      }
    }
    // In a loop that only a crash can leave, every branch is bound for it.
    return lastBranch ? withCondition(*lastBranch) : found_;
  }

private:
  void aimAt(const StepRef &step) {
    depth_ = step->depth;
    if (std::exchange(goal_, step->op) != step->op)
      isBound_ = replay::findOperationsBoundFor(*goal_);
  }

  /// Whether an exception took the thread from `step` to the next step, `later`.
  bool isUnwinding(const StepRef &step, const StepRef &later) const {
    if (later->kind != StepKind::Resume)
      return false;
    return step->runs(Opcode::Unreachable) || (step->runs(Opcode::Call) && !replay::leavesFunction(*step->op) &&
                                               stepper_.returningCall(*later) != step->op);
  }

  /// Choosing among `catch` clauses is part of unwinding, and not the program's decision.
  bool testsExceptionType(const StepRef &branch) {
    const auto wasThrown = [&](const SliceInput &input) {
      // Unoptimised code keeps the exception's type in a variable.
      SliceNode node = slicer_.explain(input);
      if (node.hop.kind == HopKind::Read)
        node = slicer_.explain(node.inputs.front());
      if (node.hop.kind == HopKind::Write && node.inputs.size() == 1)
        node = slicer_.explain(node.inputs.front());
      return node.hop.kind == HopKind::Exception;
    };
    const SliceNode test = slicer_.explain(conditionOf(branch));
    return test.hop.kind == HopKind::Computation && std::ranges::any_of(test.inputs, wasThrown);
  }

  /// Adds the earlier tests of the same line that could have avoided the goal: `a` in `a || b`, but not in `a && b`.
  Decision withCondition(const StepRef &last) {
    found_.branches = {last};
    const SourceLocation &line = slicer_.locate(*last->op);
    if (&last->function() != goal_->function || line.line == 0)
      return found_;
    const replay::ControlFlow flow(last->function());
    std::optional<StepRef> step = last;
    for (size_t steps = 0; steps < kMostStepsInCondition && found_.branches.size() < kMostBranches; ++steps) {
      step = stepper_.previous(*step);
      if (!step || (*step)->depth < last->depth)
        break;
      if ((*step)->depth > last->depth || !isBranch(*step))
        continue;
      const Op &op = *(*step)->op;
      const auto isSameTest = [&](const StepRef &known) { return known->op == &op; };
      if (op.function != goal_->function || !isOnLineOf(&slicer_.locate(op), line) ||
          std::ranges::any_of(found_.branches, isSameTest))
        break;
      if (std::ranges::none_of(flow.successors[replay::indexOf(op)], [&](uint32_t next) { return isBound_[next]; }))
        found_.branches.push_back(*step);
    }
    return found_;
  }

  BackwardSlicer &slicer_;
  ReverseStepper &stepper_;
  Decision found_;
  // The operation by which the function under examination went on towards the fatal call, and that function's depth.
  const Op *goal_ = nullptr;
  uint32_t depth_ = 0;
  std::vector<bool> isBound_; // for each of its operations: whether `goal_` was unavoidable from there
};

} // namespace

Decision findDecision(BackwardSlicer &slicer, const StepRef &fatalCall, bool isAssertion) {
  return DecisionSearch(slicer).run(fatalCall, isAssertion);
}

SliceNode sliceOfDecision(BackwardSlicer &slicer, const Decision &decision) {
  const StepRef &last = decision.branches.front();
  SliceNode node{{HopKind::Branch, last.position(), &slicer.locate(*last->op)}};
  for (const auto &branch : std::views::reverse(decision.branches)) {
    // The outcome of a comparison says nothing that the crash does not, so the trail starts at what was compared.
    SliceNode test = slicer.explain(conditionOf(branch));
    if (test.hop.kind == HopKind::Computation && test.hop.bitCount == 1)
      std::ranges::move(test.inputs, std::back_inserter(node.inputs));
    else
      node.inputs.emplace_back(conditionOf(branch));
    if (node.hop.location->line == 0)
      node.hop.location = test.hop.location ? test.hop.location : node.hop.location;
  }
  return node;
}

} // namespace memreel::query
