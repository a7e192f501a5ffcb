// Cuts a function into segments, each a block whose ticks are counted in one go, and finds its resume points.
#include "format/limits.h"
#include "instrument/recording/divisions.h"
#include "instrument/recording/plan.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/InlineAsm.h>

using namespace llvm;

namespace memreel::instrument {
namespace {

using format::Opcode;

/// After a call or range, progress is whatever the callee left. Assembly may stop the thread in any way.
bool endsSegment(Instruction &instruction, const Step *step) {
  if (step)
    return (step->opcode == Opcode::Call && !(step->flags & format::kTail)) || format::isRange(step->opcode);
  const auto *call = dyn_cast<CallInst>(&instruction);
  return call && call->isInlineAsm() && !cast<InlineAsm>(call->getCalledOperand())->getAsmString().empty();
}

void splitSegments(Plan &plan) {
  SmallVector<Instruction *> starts;
  for (BasicBlock &block : plan.function) {
    uint32_t ticks = 0;
    bool ended = false;
    for (Instruction &instruction : block) {
      const Step *step = plan.stepAt(instruction);
      const bool takesTick = step && format::takesOneTick(step->opcode);
      if (ended || plan.atomics.contains(&instruction) || (takesTick && ticks == format::kMaxSegmentTicks)) {
        starts.push_back(&instruction);
        ticks = 0;
      }
      ticks += takesTick;
      ended = endsSegment(instruction, step);
    }
  }
  // From the back, so that each instruction moves once.
  for (Instruction *start : reverse(starts))
    start->getParent()->splitBasicBlock(start->getIterator());
}

bool hasTick(Plan &plan, BasicBlock &block) {
  return any_of(block, [&](Instruction &instruction) {
    const Step *step = plan.stepAt(instruction);
    return step && format::takesOneTick(step->opcode);
  });
}

void ensureTick(Plan &plan, BasicBlock &block) {
  if (hasTick(plan, block))
    return;
  IRBuilder<> builder(&block, block.getFirstInsertionPt());
  plan.addStep(builder, {.opcode = Opcode::Tick});
}

void findLoops(Plan &plan) {
  DenseSet<BasicBlock *> seen;
  for (BasicBlock *block : plan.blocks) {
    seen.insert(block);
    for (BasicBlock *successor : successors(block)) {
      if (!seen.contains(successor))
        continue;
      ResumePoint &point = plan.points[successor];
      point.polls = true;
      point.location = successor->getFirstInsertionPt()->getDebugLoc();
      ensureTick(plan, *successor);
    }
    // Keeps the backend from giving two such blocks one address, by which the reader could not tell them apart.
    if (block->hasAddressTaken())
      ensureTick(plan, *block);
  }
}

void addCallPoints(Plan &plan, CallBase &call, const Step &step) {
  ResumePoint &point = plan.points[continuationOf(call)];
  point.location = call.getDebugLoc();
  point.result = &call;
  point.landing = step.traits.switchesStacks || call.hasFnAttr(Attribute::ReturnsTwice) ||
                  call.getIntrinsicID() == Intrinsic::eh_sjlj_setjmp;
  if (isa<CallBrInst>(call))
    for (BasicBlock *target : successors(&call))
      plan.points[target] = {.location = call.getDebugLoc(), .landing = true};
}

void countTicks(Plan &plan, BasicBlock &block) {
  uint32_t ahead = 0;
  for (Instruction &instruction : reverse(block)) {
    const auto found = plan.steps.find(&instruction);
    if (found == plan.steps.end())
      continue;
    Step &step = found->second;
    if (format::takesOneTick(step.opcode))
      step.ahead = ++ahead;
    if (step.opcode == Opcode::Call && step.callKind != CallKind::Quiet && !(step.flags & format::kTail))
      addCallPoints(plan, cast<CallBase>(instruction), step);
  }
}

} // namespace

void planSegments(Plan &plan) {
  splitSegments(plan);
  append_range(plan.blocks, ReversePostOrderTraversal<Function *>(&plan.function));
  findLoops(plan);
  for (BasicBlock *block : plan.blocks) {
    if (any_of(*block, mayTrapInDividing))
      ensureTick(plan, *block);
    countTicks(plan, *block);
    if (block->isLandingPad()) {
      plan.points[block].landing = true;
      plan.points[block].location = block->getLandingPadInst()->getDebugLoc();
    }
  }
}

} // namespace memreel::instrument
