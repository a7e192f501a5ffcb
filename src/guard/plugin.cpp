#include "guard/ir_passes.h"
#include "memreel/guard.h"

#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#if LLVM_VERSION_MAJOR >= 22
#include <llvm/Plugins/PassPlugin.h>
#else
#include <llvm/Passes/PassPlugin.h>
#endif

using namespace llvm;

namespace memreel::guard {
namespace {

// On loading, because `llc -load` calls no entry point.
[[gnu::constructor]] void installOnLoad() { memreelGuardInstall(); }

PreservedAnalyses preservedAfter(unsigned changes) {
  return changes == 0 ? PreservedAnalyses::all() : PreservedAnalyses::none();
}

struct DoubleToShiftPass : PassInfoMixin<DoubleToShiftPass> {
  static bool isRequired() { return true; }
  PreservedAnalyses run(Function &function, FunctionAnalysisManager &) {
    return preservedAfter(doubleToShift(function));
  }
};

struct GuardIrPass : PassInfoMixin<GuardIrPass> {
  static bool isRequired() { return true; }
  PreservedAnalyses run(Module &module, ModuleAnalysisManager &) {
    return preservedAfter(guardAddresses(module, Triple(module.getTargetTriple())));
  }
};

template <class Pass, class Manager>
void registerPass(PassBuilder &builder, StringRef passName) {
  builder.registerPipelineParsingCallback(
      [passName](StringRef name, Manager &passes, ArrayRef<PassBuilder::PipelineElement>) {
        if (name != passName)
          return false;
        if constexpr (std::is_same_v<Pass, DoubleToShiftPass> && std::is_same_v<Manager, ModulePassManager>)
          passes.addPass(createModuleToFunctionPassAdaptor(Pass()));
        else
          passes.addPass(Pass());
        return true;
      });
}

void registerPasses(PassBuilder &builder) {
  registerPass<DoubleToShiftPass, FunctionPassManager>(builder, "double-to-shift");
  registerPass<DoubleToShiftPass, ModulePassManager>(builder, "double-to-shift");
  registerPass<GuardIrPass, ModulePassManager>(builder, "guard-ir");
}

} // namespace
} // namespace memreel::guard

extern "C" [[gnu::visibility("default")]] PassPluginLibraryInfo llvmGetPassPluginInfo() {
  PassPluginLibraryInfo info{};
  info.APIVersion = LLVM_PLUGIN_API_VERSION;
  info.PluginName = "memreel-guard";
  info.PluginVersion = MEMREEL_VERSION;
  info.RegisterPassBuilderCallbacks = memreel::guard::registerPasses;
  return info;
}
