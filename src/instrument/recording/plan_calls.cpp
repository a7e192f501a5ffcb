#include "instrument/recording/plan_calls.h"

#include "format/abi.h"
#include "instrument/library/openmp.h"
#include "instrument/llvm_versions.h"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/CallGraph.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Support/xxhash.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace memreel::instrument {
namespace {

using format::Opcode;

/// Intrinsics that end the program or jump, or change the floating-point mode, are followed like library calls.
bool leavesTracedCode(const CallBase &intrinsic) {
  const StringRef name = intrinsic.getCalledFunction()->getName();
  return intrinsic.doesNotReturn() || !isa<CallInst>(intrinsic) || name.starts_with("llvm.eh.sjlj.") ||
         name.starts_with("llvm.set.") || name.starts_with("llvm.reset.") || name == "llvm.debugtrap" ||
         name == "llvm.x86.sse.ldmxcsr" || name.contains("xrstor") || name == "llvm.aarch64.set.fpcr" ||
         name.starts_with("llvm.write_register.");
}

bool hasLoop(const Function &function) {
  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> backEdges;
  FindFunctionBackedges(function, backEdges);
  return !backEdges.empty();
}

/// The return that follows `call` with nothing to do in between, or null. Gives the call one of its own if need be.
ReturnInst *returnAfter(CallInst &call) {
  Instruction *next = call.getNextNode();
  while (next->isLifetimeStartOrEnd() || next->isDebugOrPseudoInst())
    next = next->getNextNode();
  if (auto *jump = dyn_cast<BranchInst>(next); jump && jump->isUnconditional()) {
    BasicBlock *target = jump->getSuccessor(0);
    auto *shared = dyn_cast<ReturnInst>(&*target->getFirstNonPHIOrDbg());
    if (!shared)
      return nullptr;
    Value *result = shared->getReturnValue();
    if (result && result->DoPHITranslation(target, call.getParent()) != &call)
      return nullptr;
    target->removePredecessor(call.getParent(), true);
    ReturnInst *own = IRBuilder<>(jump).CreateRet(result ? &call : nullptr);
    own->setDebugLoc(shared->getDebugLoc());
    jump->eraseFromParent();
    return own;
  }
  auto *leave = dyn_cast<ReturnInst>(next);
  return leave && (!leave->getReturnValue() || leave->getReturnValue() == &call) ? leave : nullptr;
}

/// The backend would turn these into jumps, and a program may count on that to keep its stack small.
bool mustReplaceFrame(const CallInst &call, const Step &step) {
  if (call.isMustTailCall())
    return true;
  if (!call.isTailCall() || call.getFunction()->getFnAttribute("disable-tail-calls").getValueAsBool())
    return false;
  return step.callKind == CallKind::Announced || step.callKind == CallKind::Direct;
}

/// A block of its own on the edge, even if it is the target's only one.
BasicBlock *blockOnEdge(Instruction &terminator, unsigned successor) {
  BasicBlock *target = terminator.getSuccessor(successor);
  BasicBlock *edge = BasicBlock::Create(target->getContext(), "", target->getParent(), target);
  IRBuilder<>(edge).CreateBr(target)->setDebugLoc(terminator.getDebugLoc());
  terminator.setSuccessor(successor, edge);
  for (PHINode &phi : target->phis())
    phi.setIncomingBlock(phi.getBasicBlockIndex(terminator.getParent()), edge);
  return edge;
}

} // namespace

CallPlanner::CallPlanner(ArrayRef<Function *> chosen, LibraryOf libraryOf) : libraryOf_(libraryOf) {
  prepareLibraryCalls(chosen);
  for (const auto [index, function] : enumerate(chosen))
    roles_[function].index = index;
  for (Function *function : chosen)
    roles_[function].internal =
        function->hasLocalLinkage() && !function->isVarArg() && all_of(function->uses(), [&](const Use &use) {
          const auto *call = dyn_cast<CallBase>(use.getUser());
          return isa<BlockAddress>(use.getUser()) ||
                 (call && call->isCallee(&use) && call->getCalledFunction() == function &&
                  roles_.contains(call->getFunction()) && !call->hasMetadata(LLVMContext::MD_nosanitize));
        });
  if (!chosen.empty())
    findQuietFunctions(chosen);
}

/// Callees come before their callers.
void CallPlanner::findQuietFunctions(ArrayRef<Function *> chosen) {
  CallGraph graph(*chosen.front()->getParent());
  for (auto component = scc_begin(&graph); !component.isAtEnd(); ++component) {
    for (const CallGraphNode *node : *component)
      if (roles_.contains(node->getFunction()))
        settleRole(*node->getFunction(), component.hasCycle());
  }
}

/// Polls in loops and on the way into any recursion bound an epoch.
void CallPlanner::settleRole(Function &function, bool recursive) {
  bool makesCalls = false;
  bool neverReturnsFromSome = false;
  uint32_t longestChain = 0;
  for (Instruction &instruction : instructions(function)) {
    auto *call = dyn_cast<CallBase>(&instruction);
    const auto step = call ? stepFor(*call) : std::nullopt;
    if (step && step->callKind != CallKind::Quiet)
      (step->callKind == CallKind::Library && call->doesNotReturn() ? neverReturnsFromSome : makesCalls) = true;
    if (call)
      longestChain = std::max(longestChain, roles_.lookup(call->getCalledFunction()).callsWithoutPoll);
  }
  Role &role = roles_[&function];
  role.pollsOnEntry = role.internal ? recursive || longestChain + 2 >= abi::kMaxCallsWithoutPoll : makesCalls;
  role.callsWithoutPoll = role.pollsOnEntry ? 0 : longestChain + 1;
  role.quiet = role.internal && !makesCalls && !neverReturnsFromSome && !role.pollsOnEntry && !hasLoop(function);
}

std::optional<Step> CallPlanner::stepFor(CallBase &call) const {
  Step step{.opcode = Opcode::Call};
  if (call.hasMetadata(LLVMContext::MD_nosanitize) && isa<CallInst>(call) && !call.doesNotReturn())
    return std::nullopt;
  const Function *callee = call.getCalledFunction();
  if (callee && callee->isIntrinsic())
    return leavesTracedCode(call) ? std::optional(step) : std::nullopt;

  if (const Role role = roles_.lookup(callee); role.internal) {
    step.callKind = role.quiet && isa<CallInst>(call) ? CallKind::Quiet : CallKind::Direct;
    step.callee = role.index;
    step.flags = format::kDirect;
    return step;
  }
  step.traits = traitsOf(call, libraryOf_(*call.getFunction()));
  if (call.isInlineAsm()) {
    const bool isCall = step.traits.library || step.traits.switchesStacks || step.traits.mayFork || call.isTerminator();
    return isCall ? std::optional(step) : std::nullopt;
  }
  if (!step.traits.library && !step.traits.switchesStacks && !step.traits.mayFork &&
      !call.hasFnAttr(Attribute::ReturnsTwice))
    step.callKind = CallKind::Announced;
  return step;
}

void CallPlanner::planCalls(Plan &plan) const {
  noteOutlinedFunction(plan);
  SmallVector<std::pair<CallBase *, Step>> calls;
  for (Instruction &instruction : instructions(plan.function))
    if (auto *call = dyn_cast<CallBase>(&instruction))
      if (const auto step = stepFor(*call))
        calls.emplace_back(call, *step);

  DenseSet<const Instruction *> replacedReturns;
  for (auto &[call, step] : calls) {
    auto *plain = dyn_cast<CallInst>(call);
    if (const ReturnInst *leave = plain && mustReplaceFrame(*plain, step) ? returnAfter(*plain) : nullptr) {
      step.flags |= format::kTail;
      replacedReturns.insert(leave);
    }
  }
  EliminateUnreachableBlocks(plan.function, nullptr, true);

  for (auto &[call, step] : reverse(calls)) {
    if (!(step.flags & format::kTail)) {
      if (auto *plain = dyn_cast<CallInst>(call))
        plain->setTailCallKind(CallInst::TCK_None);
      else
        for (unsigned i = 0; i < (isa<InvokeInst>(call) ? 1 : call->getNumSuccessors()); ++i)
          blockOnEdge(*call, i);
      plan.linksFrame |=
          step.callKind != CallKind::Quiet && !(isa<CallInst>(call) && isa<UnreachableInst>(call->getNextNode()));
    }
    if (step.callKind == CallKind::Library || step.callKind == CallKind::Announced)
      planUntracedCall(plan, *call, step);
    plan.steps[call] = step;
    // The callee now moves the log, whatever it does to the program's memory.
    call->removeFnAttr(Attribute::Memory);
    call->removeFnAttr(Attribute::Speculatable);
    if (Function *callee = call->getCalledFunction(); callee && !callee->isIntrinsic()) {
      callee->removeFnAttr(Attribute::Memory);
      callee->removeFnAttr(Attribute::Speculatable);
      for (const Attribute::AttrKind promise : kValuePromises)
        callee->removeRetAttr(promise);
    }
  }

  for (BasicBlock &block : plan.function) {
    Instruction *last = block.getTerminator();
    if (auto *leave = dyn_cast<ReturnInst>(last); leave && !replacedReturns.contains(leave))
      plan.steps[leave] = {.opcode = Opcode::Return, .value = leave->getReturnValue()};
    else if (isa<ResumeInst>(last))
      plan.steps[last] = {.opcode = Opcode::Call,
                          .flags = format::kTail,
                          .untracedCallee = &plan.callees.emplace_back(format::Callee{"_Unwind_Resume"}),
                          .traits = {.switchesStacks = true}};
  }
}

bool isListedPointer(const CallBase &call, unsigned position) {
  Type *type = call.getArgOperand(position)->getType();
  return type->isPointerTy() && call.getModule()->getDataLayout().getTypeSizeInBits(type) == 64 &&
         !isa<IntrinsicInst>(call) && !call.isInlineAsm() && !call.paramHasAttr(position, Attribute::SwiftError);
}

SmallVector<unsigned, 8> listedArguments(const CallBase &call, CallKind kind) {
  const unsigned parameters = kind == CallKind::Library ? 0 : call.getFunctionType()->getNumParams();
  SmallVector<unsigned, 8> positions;
  for (unsigned i = 0; i < call.arg_size(); ++i)
    if (i < parameters || (positions.size() < parameters + format::kMaxPointerArguments && isListedPointer(call, i)))
      positions.push_back(i);
  return positions;
}

int32_t signatureOf(FunctionType *type, CallingConv::ID convention, const AttributeList &attributes) {
  std::string text;
  raw_string_ostream out(text);
  out << convention;
  type->print(out);
  // These change how an argument travels. Extension does not change what the callee sees.
  for (unsigned i = 0; i < type->getNumParams(); ++i)
    for (const auto kind : {Attribute::ByVal, Attribute::InReg, Attribute::StructRet, Attribute::Nest})
      out << attributes.hasParamAttr(i, kind);
  return static_cast<int32_t>(xxh3_64bits(text) | 1);
}

} // namespace memreel::instrument
