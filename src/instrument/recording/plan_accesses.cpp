// Turns every kind of access into loads, stores and ranges that go through the mirror.
#include "instrument/accesses.h"
#include "instrument/library/node_links.h"
#include "instrument/recording/plan.h"
#include "instrument/recording/value_layout.h"
#include "instrument/symbols/array_fields.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace memreel::instrument {
namespace {

using format::Opcode;

/// Up to this length, a copy or fill is done in line as a wide load and store.
constexpr uint64_t kInlineRangeBytes = 64;

format::MemoryOrder orderOf(const Instruction &atomic) {
  using enum format::MemoryOrder;
  // An order against the thread's own signal handlers is none between threads.
  if (getAtomicSyncScopeID(&atomic) == SyncScope::SingleThread)
    return Relaxed;
  const auto *load = dyn_cast<LoadInst>(&atomic);
  const auto *store = dyn_cast<StoreInst>(&atomic);
  const auto *update = dyn_cast<AtomicRMWInst>(&atomic);
  const auto *fence = dyn_cast<FenceInst>(&atomic);
  switch (load     ? load->getOrdering()
          : store  ? store->getOrdering()
          : update ? update->getOrdering()
          : fence  ? fence->getOrdering()
                   : cast<AtomicCmpXchgInst>(atomic).getMergedOrdering()) {
  case AtomicOrdering::Acquire:
    return Acquire;
  case AtomicOrdering::Release:
    return Release;
  case AtomicOrdering::AcquireRelease:
    return AcquireRelease;
  case AtomicOrdering::SequentiallyConsistent:
    return SequentiallyConsistent;
  default:
    return Relaxed;
  }
}

Type *typeOfRange(IRBuilderBase &builder, unsigned bytes) {
  if (bytes >= 16 && bytes % 8 == 0)
    return FixedVectorType::get(builder.getInt64Ty(), bytes / 8);
  return builder.getIntNTy(8 * bytes);
}

/// The backend copies a struct that is passed by value, so the IR has no load of it.
void planArgumentCopy(Plan &plan, CallBase &call, unsigned position) {
  const uint64_t bytes = plan.layout.getTypeAllocSize(call.getParamByValType(position));
  IRBuilder<> before(&call);
  Step step{.flags = format::kRange | format::kLibrary, .address = call.getArgOperand(position)};
  if (bytes == 0 || step.address->getType()->getPointerAddressSpace() != 0)
    return;
  if (bytes > kInlineRangeBytes) {
    step.opcode = Opcode::Read;
    step.extent = before.getInt64(bytes);
  } else {
    step.opcode = Opcode::Load;
    step.value = before.CreateAlignedLoad(typeOfRange(before, bytes), step.address, Align(1), true);
    plan.given.insert(step.value);
  }
  plan.addStep(before, step);
}

void planFence(Plan &plan, FenceInst &fence) {
  IRBuilder<> before(&fence);
  if (const format::MemoryOrder order = orderOf(fence); order != format::MemoryOrder::Relaxed)
    plan.addStep(before, {.value = before.getInt64(static_cast<uint8_t>(order)), .note = format::Note::Fence});
}

void planPrefetch(Plan &plan, IntrinsicInst &prefetch) {
  constexpr unsigned kIsOfData = 3;
  IRBuilder<> before(&prefetch);
  if (Value *address = prefetch.getArgOperand(0); address->getType()->getPointerAddressSpace() == 0 &&
                                                  cast<ConstantInt>(prefetch.getArgOperand(kIsOfData))->isOne())
    plan.addStep(before, {.address = address, .note = format::Note::Prefetch});
}

/// Accesses are made volatile so that the backend keeps each one, in order: after a fault, those before it happened.
class AccessPlanner {
public:
  AccessPlanner(Plan &plan, Instruction &access) : plan_(plan), access_(access), after_(access.getNextNode()) {
    after_.SetCurrentDebugLocation(access.getDebugLoc());
    if (access.isAtomic()) {
      flags_ = format::kAtomic | (isa<LoadInst, StoreInst>(access) ? 0 : format::kUpdate);
      order_ = orderOf(access);
      plan.atomics.insert(&access);
    }
    if (const StringRef name = inlinedLibraryFunction(access); !name.empty()) {
      flags_ = format::kLibrary;
      callee_ = &plan.callees.emplace_back(format::Callee{name.str()});
    }
  }

  void plan(AccessKind kind) {
    switch (kind) {
    case AccessKind::Load:
      return planLoad(cast<LoadInst>(access_));
    case AccessKind::Store:
      return planStore(cast<StoreInst>(access_));
    case AccessKind::AtomicUpdate:
      return planUpdate(cast<AtomicRMWInst>(access_));
    case AccessKind::CompareExchange:
      return planExchange(cast<AtomicCmpXchgInst>(access_));
    case AccessKind::Copy:
    case AccessKind::Fill:
      return planRange(cast<AnyMemIntrinsic>(access_));
    case AccessKind::LaneLoad:
      return planLanes(Opcode::Load);
    case AccessKind::LaneStore:
      return planLanes(Opcode::Store);
    }
  }

private:
  void add(Opcode opcode, Value *address, Value *value, Value *extent = nullptr) {
    if (wordsOf(value->getType(), plan_.layout) == 0)
      refuse(plan_.function, "it accesses a value of more than 4096 bytes at once");
    plan_.addStep(after_, {.opcode = opcode,
                           .flags = flags_,
                           .address = address,
                           .value = value,
                           .extent = extent,
                           .isStreaming = isStreaming_,
                           .order = order_,
                           .untracedCallee = callee_});
    if (opcode == Opcode::Load && !extent)
      plan_.given.insert(value);
  }

  IntegerType *wholeBytesOf(Type *type) { return after_.getIntNTy(plan_.layout.getTypeStoreSizeInBits(type)); }

  Value *dense(IRBuilderBase &builder, Value *value) {
    Type *type = value->getType();
    return isDense(type, plan_.layout) ? value : builder.CreateZExt(asInteger(builder, value), wholeBytesOf(type));
  }

  void planLoad(LoadInst &load) {
    if (load.isAtomic() && !load.isVolatile())
      plan_.repeatableLoads.insert(&load);
    load.setVolatile(true);
    Type *type = load.getType();
    if (isDense(type, plan_.layout))
      return add(Opcode::Load, load.getPointerOperand(), &load);
    Value *bytes = after_.CreateAlignedLoad(wholeBytesOf(type), load.getPointerOperand(), load.getAlign(), true);
    add(Opcode::Load, load.getPointerOperand(), bytes);
    Value *bits = after_.CreateTrunc(bytes, after_.getIntNTy(plan_.layout.getTypeSizeInBits(type)));
    load.replaceAllUsesWith(after_.CreateBitCast(bits, type));
    load.eraseFromParent();
  }

  void planStore(StoreInst &store) {
    IRBuilder<> before(&store);
    store.setOperand(0, dense(before, store.getValueOperand()));
    store.setVolatile(true);
    add(Opcode::Store, store.getPointerOperand(), store.getValueOperand());
  }

  void planUpdate(AtomicRMWInst &update) {
    update.setVolatile(true);
    add(Opcode::Load, update.getPointerOperand(), &update);
    add(Opcode::Store, update.getPointerOperand(), valueAfterUpdate(after_, update));
  }

  /// A strong exchange succeeds exactly if it finds what it expects, which the reader can tell by itself.
  void planExchange(AtomicCmpXchgInst &exchange) {
    exchange.setVolatile(true);
    exchange.setWeak(false);
    Value *found = after_.CreateExtractValue(&exchange, 0);
    add(Opcode::Load, exchange.getPointerOperand(), found);
    Value *succeeded = after_.CreateICmpEQ(found, exchange.getCompareOperand());
    add(Opcode::Store, exchange.getPointerOperand(), exchange.getNewValOperand(), succeeded);
    Value *outcome = after_.CreateInsertValue(Constant::getNullValue(exchange.getType()), found, 0);
    outcome = after_.CreateInsertValue(outcome, succeeded, 1);
    exchange.replaceUsesWithIf(outcome, [found](const Use &use) { return use.getUser() != found; });
  }

  void planLanes(Opcode opcode) {
    for (const Lane &lane : lanesOf(after_, access_)) {
      const auto *known = dyn_cast<ConstantInt>(lane.active);
      if (!known || !known->isZero())
        add(opcode, lane.address, dense(after_, lane.value), lane.active);
    }
  }

  void planRange(AnyMemIntrinsic &range) {
    flags_ = format::kRange;
    Value *to = range.getRawDest();
    auto *copy = dyn_cast<AnyMemTransferInst>(&range);
    Value *source = copy ? copy->getRawSource() : cast<AnyMemSetInst>(range).getValue();
    const auto *length = dyn_cast<ConstantInt>(range.getLength());
    if (length && length->isZero())
      return;
    if (!length || length->getZExtValue() > kInlineRangeBytes || !(copy || isa<ConstantInt>(source)) ||
        !fieldRoomsOf(range).empty())
      return add(copy ? Opcode::Copy : Opcode::Fill, to, source,
                 after_.CreateZExt(range.getLength(), after_.getInt64Ty()));

    const unsigned bytes = length->getZExtValue();
    Type *type = typeOfRange(after_, bytes);
    Value *value = nullptr;
    if (copy) {
      value = after_.CreateAlignedLoad(type, source, copy->getSourceAlign().valueOrOne(), true);
      add(Opcode::Load, source, value);
    } else {
      value =
          ConstantInt::get(type, APInt::getSplat(type->getScalarSizeInBits(), cast<ConstantInt>(source)->getValue()));
    }
    after_.CreateAlignedStore(value, to, range.getDestAlign().valueOrOne(), true);
    add(Opcode::Store, to, value);
    range.eraseFromParent();
  }

  Plan &plan_;
  Instruction &access_;
  IRBuilder<> after_;
  bool isStreaming_ = isa<StoreInst>(access_) && access_.hasMetadata(LLVMContext::MD_nontemporal);
  uint8_t flags_ = 0;
  format::MemoryOrder order_{};
  const format::Callee *callee_ = nullptr;
};

} // namespace

void planAccesses(Plan &plan) {
  SmallVector<std::pair<Instruction *, AccessKind>> accesses;
  for (Instruction &instruction : instructions(plan.function))
    if (const auto kind = classifyAccess(instruction))
      accesses.emplace_back(&instruction, *kind);
  for (const auto &[access, kind] : accesses)
    AccessPlanner(plan, *access).plan(kind);
  for (Instruction &instruction : instructions(plan.function)) {
    if (auto *fence = dyn_cast<FenceInst>(&instruction))
      planFence(plan, *fence);
    if (auto *hint = dyn_cast<IntrinsicInst>(&instruction); hint && hint->getIntrinsicID() == Intrinsic::prefetch)
      planPrefetch(plan, *hint);
    auto *call = dyn_cast<CallBase>(&instruction);
    for (unsigned i = 0; call && plan.stepAt(*call) && i < call->arg_size(); ++i)
      if (call->isByValArgument(i))
        planArgumentCopy(plan, *call, i);
  }
}

} // namespace memreel::instrument
