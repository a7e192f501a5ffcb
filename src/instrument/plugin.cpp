// The tracer plugin's entry point: names its passes and places them in the standard pipelines.
#include "instrument/accesses.h"
#include "instrument/log_mode.h"
#include "instrument/options.h"
#include "instrument/selection.h"
#include "instrument/symbols/allocations.h"
#include "instrument/symbols/array_fields.h"

#include <llvm/Config/llvm-config.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>
#if LLVM_VERSION_MAJOR >= 22
#include <llvm/Plugins/PassPlugin.h>
#else
#include <llvm/Passes/PassPlugin.h>
#endif

#include <mutex>

using namespace llvm;

namespace memreel::instrument {
namespace {

void instrumentModule(Module &module, const Options &options, ModuleAnalysisManager &moduleAnalyses) {
  endDeferral(module);
  applyGlobs(module, options);
  const SmallVector<Function *> chosen = chooseFunctions(module);
  if (chosen.empty() && wasInstrumented(module))
    return;
  if (options.mode.log)
    logModule(module, chosen);
  if (options.mode.record) {
    auto &analyses = moduleAnalyses.getResult<FunctionAnalysisManagerModuleProxy>(module).getManager();
    for (Function &function : module)
      analyses.invalidate(function, PreservedAnalyses::none());
    recordModule(module, chosen, options.recording, analyses);
  }
  markInstrumented(module);
}

/// Makes the decisions that cannot wait until after optimisation.
void prepareModule(Module &module, const Options &options, ModuleAnalysisManager &) {
  applyGlobs(module, options);
  keepSelectionApart(module, options);
  if (options.mode.record) {
    noteAllocations(module, false);
    noteArrayFields(module);
  }
  // Nothing calls the hook yet, so the optimiser or an LTO link would drop it.
  if (options.mode.log && programsLogHook(module))
    appendToUsed(module, {module.getNamedValue(kLogHookName)});
}

void deferModule(Module &module, const Options &options, ModuleAnalysisManager &) { deferToLink(module, options); }

void instrumentOrDefer(Module &module, const Options &options, ModuleAnalysisManager &analyses) {
  (compilesForLinkTime(module) ? deferModule : instrumentModule)(module, options, analyses);
}

/// A pass that the user named in a pipeline.
struct NamedPass : PassInfoMixin<NamedPass> {
  Mode mode;

  PreservedAnalyses run(Module &module, ModuleAnalysisManager &analyses) const {
    Options options = optionsFor(module);
    options.mode = mode;
    instrumentModule(module, options, analyses);
    return PreservedAnalyses::none();
  }
  static StringRef name() { return "memreel"; }
  static bool isRequired() { return true; }
};

/// A step that the plugin adds to a standard pipeline. It stands back if the user named a pass.
struct AutomaticPass : PassInfoMixin<AutomaticPass> {
  void (*step)(Module &, const Options &, ModuleAnalysisManager &);
  std::shared_ptr<const bool> passWasNamed;

  PreservedAnalyses run(Module &module, ModuleAnalysisManager &analyses) const {
    if (*passWasNamed)
      return PreservedAnalyses::all();
    step(module, optionsFor(module), analyses);
    return PreservedAnalyses::none();
  }
  static StringRef name() { return "memreel"; }
  static bool isRequired() { return true; }
};

std::optional<Mode> modeOfPass(StringRef name) {
  if (name == "memory-trace")
    return kLogMode;
  if (name == "memreel-record")
    return kRecordMode;
  if (name == "memreel-check")
    return kCheckMode;
  return std::nullopt;
}

/// The length of an SVE vector is not known when a recipe is made, so the optimiser has to use vectors of fixed length.
void turnOffScalableVectors() {
  for (const auto &[name, value] :
       {std::pair("scalable-vectorization", "off"), {"disable-loop-idiom-vectorize-all", "true"}})
    if (cl::Option *option = cl::getRegisteredOptions().lookup(name); option && option->getNumOccurrences() == 0)
      option->addOccurrence(0, name, value);
}

void registerPasses(PassBuilder &builder) {
  static std::once_flag once;
  std::call_once(once, turnOffScalableVectors);
  const auto passWasNamed = std::make_shared<bool>(false);
  builder.registerPipelineParsingCallback(
      [=](StringRef name, ModulePassManager &passes, ArrayRef<PassBuilder::PipelineElement>) {
        const std::optional<Mode> mode = modeOfPass(name);
        if (mode) {
          passes.addPass(NamedPass{{}, *mode});
          *passWasNamed = true;
        }
        return mode.has_value();
      });
  builder.registerPipelineStartEPCallback([=](ModulePassManager &passes, OptimizationLevel) {
    passes.addPass(AutomaticPass{{}, prepareModule, passWasNamed});
  });
  // Only newer LLVMs say which phase of LTO this is.
  builder.registerOptimizerLastEPCallback([=](ModulePassManager &passes, OptimizationLevel, auto... phase) {
    const bool beforeLink =
        ((phase == ThinOrFullLTOPhase::ThinLTOPreLink || phase == ThinOrFullLTOPhase::FullLTOPreLink) || ...);
    passes.addPass(AutomaticPass{{}, beforeLink ? deferModule : instrumentOrDefer, passWasNamed});
  });
  builder.registerFullLinkTimeOptimizationLastEPCallback([=](ModulePassManager &passes, OptimizationLevel) {
    passes.addPass(AutomaticPass{{}, instrumentModule, passWasNamed});
  });
}

} // namespace
} // namespace memreel::instrument

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "memreel-tracer", MEMREEL_PLUGIN_VERSION, memreel::instrument::registerPasses};
}
