#include "instrument/recording/resolvers.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace memreel::instrument {
namespace {

/// The dynamic linker may call a resolver before it can call out of its module, so one that does not is left alone.
bool callsOutOfModule(Function &resolver) {
  SetVector<Function *> reached;
  reached.insert(&resolver);
  for (size_t i = 0; i < reached.size(); ++i) {
    for (Instruction &instruction : instructions(*reached[i])) {
      const auto *call = dyn_cast<CallBase>(&instruction);
      if (!call || call->isInlineAsm())
        continue;
      Function *callee = call->getCalledFunction();
      // The compiler's own library looks at the processor for `target_clones`.
      if (callee && (callee->isIntrinsic() || callee->getName().starts_with("__cpu_") ||
                     callee->getName().starts_with("__init_cpu_")))
        continue;
      if (!callee || callee->isDeclaration() || callee->isInterposable())
        return true;
      reached.insert(callee);
    }
  }
  return false;
}

FunctionCallee hook(Module &module, StringRef name, Type *result, ArrayRef<Type *> parameters) {
  FunctionCallee callee = module.getOrInsertFunction(name, FunctionType::get(result, parameters, false));
  cast<Function>(callee.getCallee())->addFnAttr(Attribute::NonLazyBind);
  return callee;
}

void prepare(Function &resolver) {
  Module &module = *resolver.getParent();
  IRBuilder<> builder(&*resolver.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  Value *makeshifts = builder.CreateCall(hook(module, "__memreel_resolver_begin", builder.getInt64Ty(), {}));
  for (BasicBlock &block : resolver) {
    if (!isa<ReturnInst>(block.getTerminator()))
      continue;
    if (CallInst *last = block.getTerminatingMustTailCall())
      last->setTailCallKind(CallInst::TCK_None);
    builder.SetInsertPoint(block.getTerminator());
    builder.CreateCall(hook(module, "__memreel_resolver_end", builder.getVoidTy(), {builder.getInt64Ty()}), makeshifts);
  }
  resolver.removeFnAttr(Attribute::Memory);
}

} // namespace

void prepareResolvers(Module &module) {
  SetVector<Function *> resolvers;
  for (GlobalIFunc &ifunc : module.ifuncs())
    if (Function *resolver = ifunc.getResolverFunction(); resolver && callsOutOfModule(*resolver))
      resolvers.insert(resolver);
  for (Function *resolver : resolvers)
    prepare(*resolver);
}

} // namespace memreel::instrument
