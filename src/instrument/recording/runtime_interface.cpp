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
  auto *variable = cast<GlobalVariable>(module_.getOrInsertGlobal(abi::kStateVariable, pointer));
  variable->setThreadLocalMode(GlobalValue::InitialExecTLSModel);
  return builder.CreateLoad(pointer, builder.CreateThreadLocalAddress(variable));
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
  CallInst *call = builder.CreateCall(hook, arguments);
  call->setCallingConv(hook->getCallingConv());
  return call;
}

void enterColdPath(IRBuilderBase &builder, Value *condition) {
  const DebugLoc location = builder.getCurrentDebugLocation();
  MDNode *weights = MDBuilder(builder.getContext()).createUnlikelyBranchWeights();
  builder.SetInsertPoint(SplitBlockAndInsertIfThen(condition, builder.GetInsertPoint(), false, weights));
  builder.SetCurrentDebugLocation(location);
}

} // namespace memreel::instrument
