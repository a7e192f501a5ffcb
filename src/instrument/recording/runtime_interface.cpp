#include "instrument/recording/runtime_interface.h"

#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/TargetParser/Triple.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace memreel::instrument {

RuntimeInterface::RuntimeInterface(Module &module, const RecordingOptions &options)
    : module_(module), options_(options), isX86_(Triple(module.getTargetTriple()).isX86()) {}

Value *RuntimeInterface::loadState(IRBuilderBase &builder) const {
  Type *pointer = builder.getPtrTy();
  if (options_.forJit)
    return callHook(builder, "__memreel_state", Saves::Everything, pointer, {});
  if (!isX86_) {
    // The backend would read the thread pointer once for the whole function.
    const std::string code =
        (Twine("adrp $1, :gottprel:") + abi::kStateVariable + "\n\tldr $1, [$1, :gottprel_lo12:" + abi::kStateVariable +
         "]\n\tmrs $0, tpidr_el0\n\tldr $0, [$0, $1]")
            .str();
    auto *type = FunctionType::get(StructType::get(pointer, pointer), false);
    return builder.CreateExtractValue(builder.CreateCall(InlineAsm::get(type, code, "=&r,=&r", true)), 0);
  }
  // As assembly, this stays real thread-local storage under -femulated-tls.
  const std::string code = (Twine("movq ") + abi::kStateVariable + "@GOTTPOFF(%rip), $0\n\tmovq %fs:($0), $0").str();
  return builder.CreateCall(InlineAsm::get(FunctionType::get(pointer, false), code, "=r", true));
}

CallInst *RuntimeInterface::callHook(IRBuilderBase &builder, StringRef name, Saves saves, Type *result,
                                     ArrayRef<Value *> arguments) const {
  SmallVector<Type *> types;
  for (const Value *argument : arguments)
    types.push_back(argument->getType());
  auto *hook = cast<Function>(module_.getOrInsertFunction(name, FunctionType::get(result, types, false)).getCallee());
  hook->setDoesNotThrow();
  // The lazy binder would not save everything.
  hook->addFnAttr(Attribute::NonLazyBind);
  if (saves == Saves::Everything && isX86_)
    hook->setCallingConv(CallingConv::PreserveAll);
  Value *target = hook;
  if (isX86_ && hasLargeCode() && !options_.forJit) {
    // In this model the backend would call through the PLT all the same.
    const std::string code = (Twine("movq ") + name + "@GOTPCREL(%rip), $0").str();
    target = builder.CreateCall(InlineAsm::get(FunctionType::get(builder.getPtrTy(), false), code, "=r", true));
  }
  CallInst *call = builder.CreateCall(hook->getFunctionType(), target, arguments);
  call->setDoesNotThrow();
  call->setCallingConv(hook->getCallingConv());
  return call;
}

Value *RuntimeInterface::materialize(IRBuilderBase &builder, Value *value) const {
  auto *standIn = dyn_cast<DSOLocalEquivalent>(value);
  if (!standIn)
    return value;
  GlobalValue *callee = standIn->getGlobalValue();
  if (options_.forJit || hasLargeCode())
    return callee;
  auto *type = FunctionType::get(builder.getPtrTy(), {callee->getType()}, false);
  if (isX86_)
    return builder.CreateCall(InlineAsm::get(type, "leaq ${1:c}@PLT(%rip), $0", "=r,^Ws", true), callee);
  // Only a branch can name a PLT stub here, so this decodes one that is never taken.
  type = FunctionType::get(StructType::get(builder.getPtrTy(), builder.getInt64Ty()), {callee->getType()}, false);
  const char *code = "adr $0, .Lmemreel_stub${:uid}\n\tldr ${1:w}, [$0]\n\tb .Lmemreel_past${:uid}\n"
                     ".Lmemreel_stub${:uid}:\n\tb $2\n"
                     ".Lmemreel_past${:uid}:\n\tsbfiz $1, $1, #2, #26\n\tadd $0, $0, $1";
  return builder.CreateExtractValue(builder.CreateCall(InlineAsm::get(type, code, "=&r,=&r,S", true), callee), 0);
}

GlobalVariable &addSlot(Module &module, size_t bytes, StringRef name) {
  auto *type = ArrayType::get(Type::getInt8Ty(module.getContext()), bytes);
  auto *slot = new GlobalVariable(module, type, false, GlobalValue::PrivateLinkage, Constant::getNullValue(type), name);
  slot->setAlignment(Align(8));
  slot->addAttribute("bss-section", abi::kSlotSection); // a plain section name would take room in the file
  return *slot;
}

Value *announcedTarget(CallBase &call) {
  auto *callee = dyn_cast<GlobalValue>(call.getCalledOperand());
  const auto *function = dyn_cast_or_null<Function>(callee);
  const bool mayUseStub = callee && callee->getValueType()->isFunctionTy() &&
                          (callee->isDeclarationForLinker() || !callee->isDSOLocal()) &&
                          !(function && function->hasFnAttribute(Attribute::NonLazyBind));
  return mayUseStub ? DSOLocalEquivalent::get(callee) : call.getCalledOperand();
}

void enterColdPath(IRBuilderBase &builder, Value *condition) {
  const DebugLoc location = builder.getCurrentDebugLocation();
  MDNode *weights = MDBuilder(builder.getContext()).createBranchWeights(1, (1U << 20) - 1);
  builder.SetInsertPoint(SplitBlockAndInsertIfThen(condition, builder.GetInsertPoint(), false, weights));
  builder.SetCurrentDebugLocation(location);
}

} // namespace memreel::instrument
