// Adds to each address a zero that comes out of an empty `asm`. No compiler can prove that such a sum is `x + x`,
// yet alias analysis and the vectoriser still see which object it points into and how it moves in a loop.
#include "guard/ir_passes.h"

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>
#include <llvm/TargetParser/Triple.h>

using namespace llvm;

namespace memreel::guard {
namespace {

constexpr StringLiteral kSameRegisterInAndOut = "=r,0";

bool isBarrier(const Value *value) {
  const auto *call = dyn_cast<CallInst>(value);
  const auto *assembly = call ? dyn_cast<InlineAsm>(call->getCalledOperand()) : nullptr;
  return assembly && assembly->getAsmString().empty() && assembly->getConstraintString() == kSameRegisterInAndOut;
}

Instruction *createBarrier(Value *value, const Twine &name) {
  FunctionType *type = FunctionType::get(value->getType(), {value->getType()}, /*isVarArg=*/false);
  CallInst *call =
      CallInst::Create(type, InlineAsm::get(type, "", kSameRegisterInAndOut, /*hasSideEffects=*/false), {value}, name);
  call->setDoesNotAccessMemory();
  call->setDoesNotThrow();
  call->addFnAttr(Attribute::WillReturn);
  return call;
}

bool isGuarded(const Value *address) {
  const auto *sum = dyn_cast<GetElementPtrInst>(address);
  return isBarrier(address) || (sum && sum->getNumIndices() == 1 && sum->getSourceElementType()->isIntegerTy(8) &&
                                sum->getOperand(1)->getType()->isIntegerTy(64) && isBarrier(sum->getOperand(1)));
}

// The optimiser takes an access through such a pointer for impossible, so it has to be hidden whole.
bool isOffsetFromNull(const Value *pointer) {
  return pointer->getType()->isPointerTy() && isa<ConstantPointerNull>(getUnderlyingObject(pointer));
}

// MachineSink skips these functions, and only a call that demands it inlines them into others.
bool isNeverOptimised(const Function &function) {
  return function.hasOptNone() && none_of(function.users(), [](const User *user) {
           const auto *call = dyn_cast<CallBase>(user);
           return call && call->hasFnAttr(Attribute::AlwaysInline);
         });
}

// Intrinsics that optimisation or lowering can turn into plain loads and stores.
bool expandsToAccesses(const Function &intrinsic) {
  constexpr StringLiteral kFamilies[] = {
      "llvm.mem",      "llvm.masked.",        "llvm.vp.",           "llvm.matrix.", "llvm.va_",
      "llvm.aarch64.", "llvm.experimental.v", "llvm.load.relative", "llvm.prefetch"};
  return !intrinsic.doesNotAccessMemory() &&
         any_of(kFamilies, [&](StringRef family) { return intrinsic.getName().starts_with(family); });
}

bool isFixedPlaceInObject(const Value *address) {
  constexpr unsigned kMostSteps = 16; // Unreachable code may hold cycles.
  for (unsigned step = 0; step < kMostSteps; ++step) {
    const auto *sum = dyn_cast<GEPOperator>(address);
    if (!sum || !sum->hasAllConstantIndices())
      break;
    address = sum->getPointerOperand();
  }
  return isa<AllocaInst, GlobalVariable>(address);
}

// Could a computation use the object's own address, as in `object + (x + x - object)`?
bool addressEscapes(const Value *object) {
  SmallVector<const Value *> pending{object};
  SmallPtrSet<const Value *, 16> seen{object};
  while (!pending.empty()) {
    for (const Use &use : pending.pop_back_val()->uses()) {
      const User *user = use.getUser();
      if (isa<GEPOperator, PHINode, SelectInst>(user)) {
        if (seen.insert(user).second)
          pending.push_back(user);
        continue;
      }
      const auto *intrinsic = dyn_cast<IntrinsicInst>(user);
      const bool onlyAccessed = isa<LoadInst, MemIntrinsic>(user) || (intrinsic && intrinsic->isLifetimeStartOrEnd()) ||
                                (isa<StoreInst>(user) && use.getOperandNo() == StoreInst::getPointerOperandIndex());
      if (!onlyAccessed)
        return true;
    }
  }
  return false;
}

class AddressGuard {
public:
  explicit AddressGuard(const Triple &target) : library_(target) {}

  unsigned guard(Function &function) {
    SmallVector<Use *> exposed;
    for (Instruction &instruction : instructions(function))
      for (Use &operand : instruction.operands())
        if (operand->getType()->isPtrOrPtrVectorTy() && mayBeAccessed(operand) && !isSafe(operand))
          exposed.push_back(&operand);
    zero_ = nullptr;
    for (Use *operand : exposed)
      hide(*operand);
    return exposed.size();
  }

private:
  bool mayBeAccessed(const Use &operand) const {
    const User *user = operand.getUser();
    if (isa<StoreInst>(user))
      return operand.getOperandNo() == StoreInst::getPointerOperandIndex();
    if (isa<LoadInst, AtomicRMWInst, AtomicCmpXchgInst, VAArgInst>(user))
      return operand.getOperandNo() == 0;
    const auto *call = dyn_cast<CallBase>(user);
    if (!call || !call->isArgOperand(&operand) || call->isInlineAsm())
      return false;
    if (call->isByValArgument(call->getArgOperandNo(&operand)))
      return true;
    // Calls such as memcmp are expanded in place, and an indirect call may turn out to be one of them.
    const Function *callee = call->getCalledFunction();
    if (callee && callee->isIntrinsic())
      return expandsToAccesses(*callee);
    LibFunc which{};
    return !callee || library_.getLibFunc(*callee, which) || isOffsetFromNull(operand);
  }

  // Even a pointer that is passed in or loaded is not safe: inlining or store forwarding can reveal it as `x + x`.
  bool isSafe(const Value *address) {
    if (isa<Constant>(address) || address->isSwiftError() || isGuarded(address))
      return true;
    if (isFixedPlaceInObject(address))
      return true;
    SmallVector<const Value *> objects;
    getUnderlyingObjects(address, objects);
    return all_of(objects, [&](const Value *object) { return isPrivateObject(object); });
  }

  bool isPrivateObject(const Value *object) {
    if (!isa<AllocaInst, GlobalVariable>(object))
      return false;
    auto [entry, isNew] = isPrivate_.try_emplace(object);
    if (isNew)
      entry->second = !addressEscapes(object);
    return entry->second;
  }

  void hide(Use &address) {
    auto *user = cast<Instruction>(address.getUser());
    Instruction *guarded = isOffsetFromNull(address)
                               ? createBarrier(address, "guarded")
                               : GetElementPtrInst::Create(Type::getInt8Ty(user->getContext()), address,
                                                           {zero(*user->getFunction())}, Twine("guarded"));
    guarded->insertInto(user->getParent(), user->getIterator());
    guarded->setDebugLoc(user->getDebugLoc());
    address.set(guarded);
  }

  Value *zero(Function &function) {
    if (!zero_) {
      BasicBlock &entry = function.getEntryBlock();
      zero_ = createBarrier(ConstantInt::get(Type::getInt64Ty(function.getContext()), 0), "guard.zero");
      zero_->insertInto(&entry, entry.getFirstNonPHIOrDbgOrAlloca());
    }
    return zero_;
  }

  TargetLibraryInfoImpl library_;
  DenseMap<const Value *, bool> isPrivate_;
  Instruction *zero_ = nullptr;
};

} // namespace

unsigned guardAddresses(Module &module, const Triple &target) {
  if (!target.isAArch64() && target.getArch() != Triple::UnknownArch)
    return 0;
  AddressGuard guard(target);
  unsigned changed = 0;
  for (Function &function : module)
    if (!isNeverOptimised(function))
      changed += guard.guard(function);
  return changed;
}

} // namespace memreel::guard
