#include "instrument/recording/emitter.h"

#include "instrument/recording/compile_cost.h"
#include "instrument/recording/mirror_code.h"
#include "instrument/recording/operations.h"
#include "instrument/recording/plan_calls.h"
#include "instrument/recording/value_layout.h"

#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

using namespace llvm;

namespace memreel::instrument {
namespace {

using format::Opcode;

/// Where this many paths meet, the backend would take quadratic time to keep the state in one register.
constexpr unsigned kManyPredecessors = 256;

class Emitter {
public:
  Emitter(const Plan &plan, const RuntimeInterface &runtime)
      : plan_(plan), runtime_(runtime), function_(plan.function), machine_(plan.function), builder_(plan.frame),
        state_(builder_.CreateAlloca(builder_.getPtrTy())), progress_(builder_.CreateAlloca(builder_.getInt64Ty())) {}

  void emit(GlobalVariable &module, ArrayRef<Value *> linked) {
    straightArrivals_ = arrivalsInStraightCode(plan_);
    chooseBackendEffort(plan_, !straightArrivals_.empty());
    // Emitting splits blocks, so first note what each segment holds.
    std::vector<Segment> segments;
    for (BasicBlock *block : drop_begin(plan_.blocks))
      segments.push_back(surveyed(*block));
    createFunctionSlot();
    emitEntry(module, linked);
    for (const Segment &segment : segments)
      emitSegment(segment);
    for (const auto &[load, ticks] : unlockedLoads_)
      emitOrderCheck(*load, ticks);
    for (const auto &[anchor, step] : plan_.steps)
      if (step.opcode != Opcode::Call && step.opcode != Opcode::Return)
        anchor->eraseFromParent();
    DominatorTree dominators(function_);
    PromoteMemToReg({state_, progress_}, dominators);
    if (plan_.frame->use_empty())
      plan_.frame->eraseFromParent();
    spareTheBackend(plan_);
  }

private:
  struct Segment {
    BasicBlock *block;
    Instruction *first;
    SmallVector<Instruction *, 4> anchors{};
    const Step *callBefore = nullptr;
    uint32_t pointAfter = 0;
    bool unreachable = false;
  };

  Segment surveyed(BasicBlock &block) const {
    Segment segment{&block, &*block.getFirstInsertionPt()};
    for (Instruction &instruction : block) {
      const Step *step = plan_.stepAt(instruction);
      if (!step)
        continue;
      segment.anchors.push_back(&instruction);
      if (step->opcode == Opcode::Call && step->callKind != CallKind::Quiet && !(step->flags & format::kTail))
        segment.pointAfter = plan_.pointIndex(continuationOf(instruction));
    }
    if (const auto *point = plan_.points.find(&block); point != plan_.points.end() && point->second.result)
      segment.callBefore = plan_.stepAt(*cast<Instruction>(point->second.result));
    segment.unreachable = isa<UnreachableInst>(segment.first);
    return segment;
  }

  Value *state() { return builder_.CreateLoad(builder_.getPtrTy(), state_); }
  Value *reloadState() {
    Value *state = runtime_.loadState(builder_);
    builder_.CreateStore(state, state_);
    return state;
  }
  Value *load(int64_t field) { return loadWord(builder_, state(), field); }
  void store(Value *value, int64_t field) { storeAt(builder_, value, state(), field); }

  /// Just below all that belongs to the caller. It takes no room in the function's frame.
  Value *entryAddress() {
    if (machine_.isX86)
      return asInteger(builder_,
                       builder_.CreateIntrinsic(Intrinsic::addressofreturnaddress, {builder_.getPtrTy()}, {}));
    Value *callersEnd = builder_.CreateIntrinsic(Intrinsic::sponentry, {builder_.getPtrTy()}, {});
    return asInteger(builder_, at(builder_, callersEnd, -8));
  }
  Value *frameAddress() {
    return plan_.given.contains(plan_.frame) ? asInteger(builder_, plan_.frame) : entryAddress();
  }

  /// The function's abi::Frame. No register holds it across a call, where an overflow could reach the spilled copy.
  Value *ownFrame() {
    return builder_.CreateIntToPtr(builder_.CreateAnd(load(field::kTop), ~uint64_t{abi::kTopFlags}),
                                   builder_.getPtrTy());
  }

  /// Without optimisation, a value that crosses blocks would live on the stack, which is no better.
  Value *progress() {
    return function_.hasOptNone() ? load(field::kProgress) : builder_.CreateLoad(builder_.getInt64Ty(), progress_);
  }
  void reloadProgress() {
    if (!function_.hasOptNone())
      builder_.CreateStore(load(field::kProgress), progress_);
  }

  void createFunctionSlot() {
    slot_ = &addSlot(*function_.getParent(), sizeof(abi::FunctionSlot), "memreel.function");
    slot_->setComdat(function_.getComdat());
  }

  Value *loadFromSlot(Type *type, int64_t offset) {
    LoadInst *value = builder_.CreateLoad(type, at(builder_, slot_, offset));
    if (!machine_.isX86)
      value->setAtomic(AtomicOrdering::Acquire);
    return value;
  }
  Value *functionId() { return loadFromSlot(builder_.getInt32Ty(), offsetof(abi::FunctionSlot, id)); }

  template <class Values>
  uint32_t wordCount(const Values &values) const {
    uint32_t words = 0;
    for (const Value *value : values)
      words += wordsOf(value->getType(), plan_.layout);
    return words;
  }

  template <class Values>
  void storeWords(const Values &values, Value *to) {
    int64_t offset = 0;
    for (Value *value : values) {
      for (Value *part : registerForm(builder_, value)) {
        storeAt(builder_, part, to, offset);
        offset += static_cast<int64_t>(plan_.layout.getTypeStoreSize(part->getType()));
      }
    }
  }

  /// Where this very definition is, even if another module's takes its name.
  Constant *ownAddress() {
    if (function_.isDSOLocal() && (function_.hasComdat() || !function_.isWeakForLinker()))
      return &function_;
    return GlobalAlias::create(GlobalValue::PrivateLinkage, "memreel.self", &function_);
  }

  void emitIntroduction(GlobalVariable &module, ArrayRef<Value *> linked) {
    Instruction *next = &*builder_.GetInsertPoint();
    enterColdPath(builder_, builder_.CreateIsNull(functionId()));
    Value *scratch = runtime_.callHook(builder_, "__memreel_introduce_v2", Saves::Everything, builder_.getPtrTy(), {});
    SmallVector<Value *> words;
    for (Value *value : linked)
      words.push_back(isa<Constant>(value) ? runtime_.materialize(builder_, value)
                                           : builder_.CreateSub(asInteger(builder_, value), frameAddress()));
    const uint32_t constants = wordCount(words);
    const int32_t signature =
        signatureOf(function_.getFunctionType(), function_.getCallingConv(), function_.getAttributes());
    words.append({&module, builder_.getInt64(plan_.role.index),
                  plan_.role.internal ? builder_.getInt64(0) : ownAddress(), builder_.getInt64(signature)});
    storeWords(words, scratch);
    runtime_.callHook(builder_, "__memreel_introduced", Saves::Everything, builder_.getVoidTy(),
                      {slot_, builder_.getInt32(constants)});
    moveTo(next);
  }

  void moveTo(Instruction *instruction) {
    const DebugLoc location = builder_.getCurrentDebugLocation();
    builder_.SetInsertPoint(instruction);
    builder_.SetCurrentDebugLocation(location);
  }

  Value *isPollDue(Value *now) { return builder_.CreateICmpUGE(now, load(field::kPollAt)); }

  void emitEntry(GlobalVariable &module, ArrayRef<Value *> linked) {
    Instruction *start = function_.getEntryBlock().getTerminator();
    builder_.SetInsertPoint(start);
    builder_.SetCurrentDebugLocation({});
    const Role &role = plan_.role;
    if (role.internal)
      emitIntroduction(module, linked);
    reloadState();
    Value *needsRuntime = role.pollsOnEntry ? isPollDue(load(field::kProgress)) : nullptr;
    if (!role.internal) {
      Value *token =
          builder_.CreateNot(loadFromSlot(builder_.getInt64Ty(), offsetof(abi::FunctionSlot, invertedToken)));
      Value *unannounced = builder_.CreateICmpNE(load(field::kAnnounced), token);
      needsRuntime = needsRuntime ? builder_.CreateOr(unannounced, needsRuntime) : unannounced;
    }
    if (needsRuntime) {
      enterColdPath(builder_, needsRuntime);
      if (!role.internal)
        emitIntroduction(module, linked);
      const auto parameters = make_pointer_range(function_.args());
      const uint32_t words = wordCount(parameters);
      if (words > format::kMaxLiveWords)
        refuse(function_, "its parameters take more than 8191 words");
      const bool hasCopies =
          any_of(function_.args(), [](const Argument &each) { return each.hasPassPointeeByValueCopyAttr(); });
      Value *shape = builder_.getInt32(words | (role.internal ? uint32_t{abi::kShapeInternal} : 0) |
                                       (hasCopies ? uint32_t{abi::kShapeOwnCopies} : 0));
      storeWords(parameters, runtime_.callHook(builder_, "__memreel_enter", Saves::Everything, builder_.getPtrTy(),
                                               {slot_, shape, entryAddress()}));
      if (!role.internal)
        reloadState();
      moveTo(start);
    }

    if (!role.internal)
      store(builder_.getInt64(0), field::kAnnounced);
    const auto link = [&] {
      return role.internal ? load(field::kTop) : builder_.CreateAnd(load(field::kTop), ~uint64_t{abi::kCalling});
    };
    if (plan_.linksFrame)
      store(pushFrame(link()), field::kTop);
    else if (!role.internal)
      store(link(), field::kTop);
    reloadProgress();
  }

  /// Fills in the Frame above the one that `link` names. The caller makes it the top one.
  Value *pushFrame(Value *link) {
    Value *frame =
        at(builder_, builder_.CreateIntToPtr(builder_.CreateOr(link, abi::kTopFlags), builder_.getPtrTy()), 1);
    storeAt(builder_, link, frame, offsetof(abi::Frame, link));
    storeAt(builder_, frameAddress(), frame, offsetof(abi::Frame, address));
    storeAt(builder_, builder_.CreateZExt(functionId(), builder_.getInt64Ty()), frame, offsetof(abi::Frame, function));
    return frame;
  }

  /// After a call, or where a jump lands.
  void emitArrival(const Segment &segment, const ResumePoint &point) {
    const Step *call = segment.callBefore;
    const bool needsResult = !point.live.empty() && point.live.front() == point.result;
    uint64_t shape = uint64_t{plan_.pointIndex(segment.block)} << abi::kShapePointShift | wordCount(point.live) |
                     (needsResult ? wordsOf(point.result->getType(), plan_.layout) << abi::kShapeWordBits : 0);
    if (call && call->traits.calm)
      shape |= abi::kShapeCalm;
    if (call && call->traits.mayFork)
      shape |= abi::kShapeMayFork;
    if (point.landing) {
      shape |= abi::kShapeJumped;
    } else if (call->callKind != CallKind::Library && !straightArrivals_.contains(segment.block)) {
      reloadState();
      enterColdPath(builder_, builder_.CreateIsNotNull(builder_.CreateAnd(load(field::kTop), abi::kTopFlags)));
    }
    storeWords(point.live, runtime_.callHook(builder_, "__memreel_return", Saves::Usual, builder_.getPtrTy(),
                                             {frameAddress(), slot_, builder_.getInt64(shape)}));
    reloadState();
    moveTo(segment.first);
    reloadProgress();
  }

  void emitPoll(const Segment &segment, const ResumePoint &point) {
    enterColdPath(builder_, isPollDue(progress()));
    if (!plan_.linksFrame) {
      store(plan_.given.contains(plan_.frame) ? frameAddress() : builder_.getInt64(0), field::kPollFrame);
      store(functionId(), field::kPollFunction);
    }
    store(builder_.getInt32(plan_.pointIndex(segment.block)), field::kPollPoint);
    store(builder_.getInt32(wordCount(point.live) | (plan_.linksFrame ? 0 : uint32_t{abi::kShapeUnlinked})),
          field::kPollShape);
    runtime_.callHook(builder_, "__memreel_poll", Saves::Everything, builder_.getVoidTy(), {});
    storeWords(point.live, builder_.CreateLoad(builder_.getPtrTy(), at(builder_, state(), field::kPollWords)));
    moveTo(segment.first);
  }

  /// The stamp comes before the segment's ticks are counted.
  void emitAtomicOrdering(Instruction &atomic) {
    Value *address = atomic.getOperand(isa<StoreInst>(atomic) ? 1 : 0);
    runtime_.callHook(builder_, "__memreel_atomic_begin", Saves::Everything, builder_.getVoidTy(), {address});
    IRBuilder<> after(atomic.getNextNode());
    runtime_.callHook(after, "__memreel_atomic_end", Saves::Everything, after.getVoidTy(), {});
  }

  /// Replaces the load's value, so it comes after all the code that logs that.
  void emitOrderCheck(LoadInst &load, uint32_t ticks) {
    Instruction *next = load.getNextNode();
    builder_.SetInsertPoint(next);
    builder_.SetCurrentDebugLocation(load.getDebugLoc());
    enterColdPath(builder_, builder_.CreateIsNotNull(runtime_.callHook(
                                builder_, "__memreel_atomic_loaded", Saves::Everything, builder_.getInt8Ty(),
                                {load.getPointerOperand(), builder_.getInt32(ticks)})));
    Instruction *again = builder_.Insert(load.clone());
    runtime_.callHook(builder_, "__memreel_atomic_end", Saves::Everything, builder_.getVoidTy(), {});
    builder_.SetInsertPoint(next->getParent(), next->getParent()->begin());
    PHINode *value = builder_.CreatePHI(load.getType(), 2);
    load.replaceAllUsesWith(value);
    value->addIncoming(&load, load.getParent());
    value->addIncoming(again, again->getParent());
  }

  void emitSegment(const Segment &segment) {
    if (segment.unreachable)
      return;
    builder_.SetInsertPoint(segment.first);
    if (segment.block->hasNPredecessorsOrMore(kManyPredecessors))
      reloadState();
    if (const auto *found = plan_.points.find(segment.block); found != plan_.points.end()) {
      const ResumePoint &point = found->second;
      builder_.SetCurrentDebugLocation(point.location);
      if (point.landing || segment.callBefore)
        emitArrival(segment, point);
      if (point.polls)
        emitPoll(segment, point);
    }
    if (plan_.repeatableLoads.contains(segment.first) && !plan_.reloaded.contains(segment.first))
      unlockedLoads_.emplace_back(cast<LoadInst>(segment.first), plan_.stepAt(*segment.anchors.front())->ahead);
    else if (plan_.atomics.contains(segment.first))
      emitAtomicOrdering(*segment.first);
    if (segment.anchors.empty())
      return;
    if (const uint32_t ticks = plan_.stepAt(*segment.anchors.front())->ahead) {
      Value *now = builder_.CreateAdd(progress(), builder_.getInt64(ticks));
      builder_.CreateStore(now, progress_);
      store(now, field::kProgress);
    }
    MirrorCode mirror(plan_, runtime_, machine_, state());
    for (Instruction *anchor : segment.anchors) {
      const Step &step = *plan_.stepAt(*anchor);
      builder_.SetInsertPoint(anchor);
      if (step.opcode == Opcode::Call)
        emitCall(*anchor, step, segment.pointAfter);
      else if (step.opcode == Opcode::Return && plan_.linksFrame)
        store(callerTop(), field::kTop);
      else if (format::isRange(step.opcode))
        emitRange(*anchor, step);
      else if (step.opcode != Opcode::Return && step.opcode != Opcode::Tick)
        mirror.emit(*anchor, step);
    }
  }

  Value *callerTop() {
    return plan_.linksFrame ? loadWord(builder_, ownFrame(), offsetof(abi::Frame, link)) : load(field::kTop);
  }

  void emitCall(Instruction &anchor, const Step &step, uint32_t point) {
    const bool isTail = step.flags & format::kTail;
    const bool staysTraced = step.callKind == CallKind::Quiet || step.callKind == CallKind::Direct;
    if (step.callKind == CallKind::Quiet && !isTail) {
      builder_.SetInsertPoint(anchor.getNextNode());
      return reloadProgress();
    }
    uint64_t flags = staysTraced ? 0 : uint64_t{abi::kCalling};
    if (step.traits.calm && step.callKind == CallKind::Library && !isTail)
      flags |= abi::kCalm;
    if (step.traits.switchesStacks)
      flags |= abi::kLost;
    if (!isTail) {
      if (step.traits.switchesStacks)
        flags |= abi::kSwitching;
      // A function whose only calls never return pushes its Frame just for those.
      Value *frame = plan_.linksFrame ? ownFrame() : pushFrame(load(field::kTop));
      storeAt(builder_, builder_.getInt32(point | step.pointFlags), frame, offsetof(abi::Frame, point));
      if (!plan_.linksFrame || flags)
        store(at(builder_, frame, static_cast<int64_t>(flags)), field::kTop);
    } else if (plan_.linksFrame || flags) {
      store(builder_.CreateOr(callerTop(), flags), field::kTop);
    }

    if (step.callKind == CallKind::Library) {
      store(builder_.getInt64(abi::kAnnounceLibrary), field::kAnnounced);
    } else if (step.callKind == CallKind::Announced) {
      auto &call = cast<CallBase>(anchor);
      const int32_t signature = signatureOf(call.getFunctionType(), call.getCallingConv(), call.getAttributes());
      Value *target = runtime_.materialize(builder_, announcedTarget(call));
      store(builder_.CreateMul(asInteger(builder_, target), builder_.getInt64(signature)), field::kAnnounced);
    }
  }

  void emitRange(Instruction &marker, const Step &step) {
    if (!(step.flags & format::kLibrary)) {
      // Should the copy fault, the segment before it is known to have finished.
      Instruction *copy = marker.getPrevNode();
      while (copy && !isa<AnyMemIntrinsic>(copy))
        copy = copy->getPrevNode();
      builder_.SetInsertPoint(copy ? copy : &marker);
      store(builder_.getInt64(abi::kAnnounceLibrary), field::kAnnounced);
      builder_.SetInsertPoint(&marker);
    }
    const char *hook = step.opcode == Opcode::Copy   ? "__memreel_copy"
                       : step.opcode == Opcode::Fill ? "__memreel_fill"
                                                     : "__memreel_written";
    Value *source =
        step.value ? builder_.CreateZExt(asInteger(builder_, step.value), builder_.getInt64Ty()) : builder_.getInt64(0);
    runtime_.callHook(builder_, hook, Saves::Usual, builder_.getVoidTy(),
                      {step.address, source, step.extent, builder_.getInt64(runtime_.mirrorMask())});
    reloadProgress();
  }

  const Plan &plan_;
  const RuntimeInterface &runtime_;
  Function &function_;
  const Machine machine_;
  IRBuilder<> builder_;
  // These become registers at the end.
  AllocaInst *state_;
  AllocaInst *progress_;
  GlobalVariable *slot_ = nullptr;
  DenseSet<BasicBlock *> straightArrivals_;
  SmallVector<std::pair<LoadInst *, uint32_t>> unlockedLoads_; // each with the ticks of its segment
};

} // namespace

void emitRecording(const Plan &plan, const RuntimeInterface &runtime, GlobalVariable &module,
                   ArrayRef<Value *> linked) {
  Emitter(plan, runtime).emit(module, linked);
}

} // namespace memreel::instrument
