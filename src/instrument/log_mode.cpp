#include "instrument/log_mode.h"

#include "instrument/accesses.h"
#include "instrument/supplied_logger.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/AttributeMask.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace memreel::instrument {
namespace {

enum class Direction : uint8_t { Write = 0, Read = 1 };

/// Builds instructions that no instrumentation will look at.
class HiddenBuilder : public IRBuilder<ConstantFolder, IRBuilderCallbackInserter> {
public:
  explicit HiddenBuilder(LLVMContext &context)
      : IRBuilder(context, ConstantFolder(), IRBuilderCallbackInserter([](Instruction *instruction) {
                    instruction->setMetadata(LLVMContext::MD_nosanitize, MDNode::get(instruction->getContext(), {}));
                  })) {}

  /// Moves in front of `position`, taking the source line of `origin`.
  void moveTo(Instruction *position, const Instruction &origin) {
    SetInsertPoint(position);
    DISubprogram *scope = origin.getFunction()->getSubprogram();
    const bool needsLine = scope && !origin.getDebugLoc();
    SetCurrentDebugLocation(needsLine ? DebugLoc(DILocation::get(getContext(), 0, 0, scope)) : origin.getDebugLoc());
  }
};

/// Gives an operand one definite value, so that memory and the log cannot each pick their own for an undefined one.
void pinOperand(Instruction &access, unsigned index) {
  Value *value = access.getOperand(index);
  Type *type = value->getType();
  if (isa<UndefValue>(value))
    value = Constant::getNullValue(type);
  else if (auto *constant = dyn_cast<Constant>(value))
    value = constant->containsUndefOrPoisonElement()
                ? Constant::replaceUndefsWith(constant, Constant::getNullValue(type->getScalarType()))
                : constant;
  else if (!isa<Argument, LoadInst>(value) && !isGuaranteedNotToBeUndefOrPoison(value))
    value = IRBuilder<>(&access).CreateFreeze(value);
  access.setOperand(index, value);
}

void pinStoredValues(Instruction &access, AccessKind kind) {
  if (kind == AccessKind::Store)
    pinOperand(access, 0);
  else if (kind == AccessKind::AtomicUpdate || kind == AccessKind::CompareExchange)
    pinOperand(access, access.getNumOperands() - 1);
  else if (kind == AccessKind::LaneLoad || kind == AccessKind::LaneStore)
    for (const Use &argument : cast<CallBase>(access).args())
      if (argument->getType()->isVectorTy())
        pinOperand(access, argument.getOperandNo());
}

/// Whether `instruction` calls a libc function that may end the process image without running destructors.
bool mayEndAbruptly(const Instruction &instruction) {
  static constexpr StringLiteral kNames[] = {"_exit",  "_Exit",   "quick_exit", "abort",  "__assert_fail", "raise",
                                             "kill",   "execl",   "execle",     "execlp", "execv",         "execve",
                                             "execvp", "execvpe", "execveat",   "fexecve"};
  const auto *call = dyn_cast<CallBase>(&instruction);
  const Function *callee = call ? call->getCalledFunction() : nullptr;
  return callee && is_contained(kNames, callee->getName());
}

/// Drops the promises that a function no longer keeps once it calls the hook.
void dropPurity(Function &function) {
  AttributeMask promises;
  for (const auto promise : {Attribute::Memory, Attribute::NoSync, Attribute::NoFree, Attribute::Speculatable})
    promises.addAttribute(promise);
  function.removeFnAttrs(promises);
  for (User *user : function.users())
    if (auto *call = dyn_cast<CallBase>(user); call && call->getCalledOperand() == &function)
      call->removeFnAttrs(promises);
}

class Logger {
public:
  explicit Logger(Module &module)
      : module_(module), builder_(module.getContext()),
        flush_(programsLogHook(module) ? nullptr : supplyLogger(module)),
        hook_(module.getOrInsertFunction(kLogHookName, builder_.getVoidTy(), builder_.getPtrTy(), builder_.getInt64Ty(),
                                         builder_.getInt32Ty())) {}

  void instrument(Function &function) {
    simplifyAccesses(function);
    SmallVector<std::pair<Instruction *, AccessKind>> accesses;
    SmallVector<Instruction *> abruptEnds;
    for (Instruction &instruction : instructions(function)) {
      if (const auto kind = classifyAccess(instruction))
        accesses.emplace_back(&instruction, *kind);
      else if (flush_ && mayEndAbruptly(instruction))
        abruptEnds.push_back(&instruction);
    }
    for (const auto &[access, kind] : accesses) {
      pinStoredValues(*access, kind);
      builder_.moveTo(access->getNextNode(), *access);
      logAccess(*access, kind);
    }
    for (Instruction *call : abruptEnds) {
      builder_.moveTo(call, *call);
      builder_.CreateCall(flush_);
    }
    dropPurity(function);
  }

private:
  void logAccess(Instruction &access, AccessKind kind) {
    switch (kind) {
    case AccessKind::Load:
      logValue(Direction::Read, getLoadStorePointerOperand(&access), &access);
      break;
    case AccessKind::Store:
      logValue(Direction::Write, getLoadStorePointerOperand(&access), cast<StoreInst>(access).getValueOperand());
      break;
    case AccessKind::AtomicUpdate: {
      auto &update = cast<AtomicRMWInst>(access);
      logValue(Direction::Read, update.getPointerOperand(), &update);
      logValue(Direction::Write, update.getPointerOperand(), valueAfterUpdate(builder_, update));
      break;
    }
    case AccessKind::CompareExchange: {
      auto &swap = cast<AtomicCmpXchgInst>(access);
      logValue(Direction::Read, swap.getPointerOperand(), builder_.CreateExtractValue(&swap, 0));
      logValue(Direction::Write, swap.getPointerOperand(), swap.getNewValOperand(),
               builder_.CreateExtractValue(&swap, 1));
      break;
    }
    case AccessKind::Copy:
      logRange(Direction::Read, cast<MemTransferInst>(access).getRawSource(), cast<MemIntrinsic>(access));
      [[fallthrough]];
    case AccessKind::Fill:
      logRange(Direction::Write, cast<MemIntrinsic>(access).getRawDest(), cast<MemIntrinsic>(access));
      break;
    case AccessKind::LaneLoad:
    case AccessKind::LaneStore:
      for (const Lane &lane : lanesOf(builder_, access))
        logValue(kind == AccessKind::LaneLoad ? Direction::Read : Direction::Write, lane.address, lane.value,
                 lane.active);
      break;
    }
  }

  void logValue(Direction direction, Value *address, Value *value, Value *condition = nullptr) {
    uint64_t offset = 0;
    for (Value *word : memoryWords(builder_, value)) {
      Value *wordAddress = offset == 0 ? address : builder_.CreatePtrAdd(address, builder_.getInt64(offset));
      Value *wide = builder_.CreateZExt(word, builder_.getInt64Ty());
      if (condition)
        builder_.CreateCall(conditionalHelper(), {wordAddress, wide, isLoad(direction), condition});
      else
        builder_.CreateCall(hook_, {wordAddress, wide, isLoad(direction)});
      offset += 8;
    }
  }

  /// The bytes come from the destination, since an overlapping move has changed its source.
  void logRange(Direction direction, Value *address, MemIntrinsic &range) {
    Value *size = builder_.CreateZExtOrTrunc(range.getLength(), builder_.getInt64Ty());
    builder_.CreateCall(rangeHelper(), {address, size, isLoad(direction), range.getRawDest()});
  }

  Value *isLoad(Direction direction) { return builder_.getInt32(static_cast<uint32_t>(direction)); }

  /// An empty function with the hook's parameters and one more.
  Function *createHelper(StringRef name, Type *lastParameter) {
    SmallVector<Type *> parameters(hook_.getFunctionType()->params());
    parameters.push_back(lastParameter);
    Function *helper = Function::createWithDefaultAttr(FunctionType::get(builder_.getVoidTy(), parameters, false),
                                                       GlobalValue::PrivateLinkage, 0, name, &module_);
    helper->addFnAttr(Attribute::DisableSanitizerInstrumentation);
    helper->addFnAttr(Attribute::NoInline);
    return helper;
  }

  /// (address, value, isLoad, condition): calls the hook if the condition holds.
  Function *conditionalHelper() {
    if (conditionalHelper_)
      return conditionalHelper_;
    Function *helper = conditionalHelper_ = createHelper("memreel.log_if", builder_.getInt1Ty());
    LLVMContext &context = module_.getContext();
    auto *entry = BasicBlock::Create(context, "entry", helper);
    auto *log = BasicBlock::Create(context, "log", helper);
    auto *done = BasicBlock::Create(context, "done", helper);
    IRBuilder<>(entry).CreateCondBr(helper->getArg(3), log, done);
    IRBuilder<>(log).CreateCall(hook_, {helper->getArg(0), helper->getArg(1), helper->getArg(2)});
    IRBuilder<>(log).CreateBr(done);
    IRBuilder<>(done).CreateRetVoid();
    return helper;
  }

  /// (address, size, isLoad, bytes): gathers the bytes into words, and calls the hook for each and for the tail.
  Function *rangeHelper() {
    if (rangeHelper_)
      return rangeHelper_;
    Function *helper = rangeHelper_ = createHelper("memreel.log_range", builder_.getPtrTy());
    Value *size = helper->getArg(1);
    LLVMContext &context = module_.getContext();
    auto *entry = BasicBlock::Create(context, "entry", helper);
    auto *loop = BasicBlock::Create(context, "loop", helper);
    auto *done = BasicBlock::Create(context, "done", helper);
    IRBuilder<> builder(entry);
    Value *zero = builder.getInt64(0);
    builder.CreateCondBr(builder.CreateICmpEQ(size, zero), done, loop);

    builder.SetInsertPoint(loop);
    PHINode *offset = builder.CreatePHI(builder.getInt64Ty(), 2, "offset");
    PHINode *gathered = builder.CreatePHI(builder.getInt64Ty(), 2, "gathered");
    Value *byte = builder.CreateLoad(builder.getInt8Ty(), builder.CreatePtrAdd(helper->getArg(3), offset));
    Value *place = builder.CreateAnd(offset, 7);
    Value *shifted = builder.CreateShl(builder.CreateZExt(byte, builder.getInt64Ty()), builder.CreateShl(place, 3));
    Value *word = builder.CreateOr(gathered, shifted);
    Value *next = builder.CreateAdd(offset, builder.getInt64(1));
    Value *isLast = builder.CreateICmpEQ(next, size);
    Value *isWhole = builder.CreateOr(isLast, builder.CreateICmpEQ(place, builder.getInt64(7)));
    Value *address = builder.CreatePtrAdd(helper->getArg(0), builder.CreateSub(offset, place));
    builder.CreateCall(conditionalHelper(), {address, word, helper->getArg(2), isWhole});
    offset->addIncoming(zero, entry);
    offset->addIncoming(next, loop);
    gathered->addIncoming(zero, entry);
    gathered->addIncoming(builder.CreateSelect(isWhole, zero, word), loop);
    builder.CreateCondBr(isLast, done, loop);

    IRBuilder<>(done).CreateRetVoid();
    return helper;
  }

  Module &module_;
  HiddenBuilder builder_;
  Function *flush_; // null if the program brings its own hook
  FunctionCallee hook_;
  Function *conditionalHelper_ = nullptr;
  Function *rangeHelper_ = nullptr;
};

} // namespace

Function *programsLogHook(Module &module) {
  auto *symbol = module.getNamedValue(kLogHookName);
  auto *hook = symbol ? dyn_cast_or_null<Function>(symbol->getAliaseeObject()) : nullptr;
  return hook && !hook->isDeclaration() ? hook : nullptr;
}

void logModule(Module &module, ArrayRef<Function *> chosen) {
  if (chosen.empty())
    return;
  Logger logger(module);
  for (Function *function : chosen)
    logger.instrument(*function);
}

} // namespace memreel::instrument
