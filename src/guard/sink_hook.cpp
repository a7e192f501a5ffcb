// Replaces the constructor in MachineSink's registry entry. Unlike RegisterTargetPassConfigCallback, that works
// on every affected version of LLVM and with every way of building a pipeline.
#include "guard/sink_hook.h"

#include <llvm/CodeGen/MachineFunction.h>
#include <llvm/CodeGen/MachineModuleInfo.h>
#include <llvm/InitializePasses.h>
#include <llvm/Pass.h>
#include <llvm/PassInfo.h>
#include <llvm/PassRegistry.h>
#include <llvm/Target/TargetMachine.h>

#include <memory>

using namespace llvm;

namespace memreel::guard {
namespace {

PassInfo::NormalCtor_t createRealSink = nullptr;
SinkHook installedHook = nullptr;

// Has MachineSink's identity, so options such as -stop-after and -print-after still find it.
class HookedSink final : public FunctionPass {
public:
  explicit HookedSink(Pass *sink)
      : FunctionPass(*static_cast<char *>(const_cast<void *>(sink->getPassID()))),
        sink_(static_cast<FunctionPass *>(sink)) {
    sink_->getAnalysisUsage(usage_);
  }

  StringRef getPassName() const override { return sink_->getPassName(); }
  void getAnalysisUsage(AnalysisUsage &usage) const override { sink_->getAnalysisUsage(usage); }
  bool doInitialization(Module &module) override { return sink_->doInitialization(module); }
  bool doFinalization(Module &module) override { return sink_->doFinalization(module); }
  void releaseMemory() override { sink_->releaseMemory(); }
  Pass *createPrinterPass(raw_ostream &out, const std::string &banner) const override {
    return sink_->createPrinterPass(out, banner);
  }

  bool runOnFunction(Function &function) override {
    shareAnalyses();
    auto runSink = [&] { return sink_->runOnFunction(function); };
    MachineFunction *machine = getAnalysis<MachineModuleInfoWrapperPass>().getMMI().getMachineFunction(function);
    if (!machine || !machine->getTarget().getTargetTriple().isAArch64())
      return runSink();
    return installedHook(*machine, runSink);
  }

private:
  // The pass manager knows only the wrapper, so the real pass gets its analyses from here.
  void shareAnalyses() {
    if (!sink_->getResolver())
      sink_->setResolver(new AnalysisResolver(getResolver()->getPMDataManager()));
    sink_->getResolver()->clearAnalysisImpls();
    for (AnalysisID id : usage_.getRequiredSet())
      if (Pass *analysis = getResolver()->findImplPass(id))
        sink_->getResolver()->addAnalysisImplsPair(id, analysis);
  }

  std::unique_ptr<FunctionPass> sink_;
  AnalysisUsage usage_;
};

} // namespace

bool hookMachineSink(SinkHook hook) {
  PassRegistry &registry = *PassRegistry::getPassRegistry();
  initializeCodeGen(registry);
  const PassInfo *info = registry.getPassInfo(StringRef("machine-sink"));
  if (!info || !info->getNormalCtor())
    return false;
  installedHook = hook;
  createRealSink = info->getNormalCtor();
  const_cast<PassInfo *>(info)->setNormalCtor([]() -> Pass * { return new HookedSink(createRealSink()); });
  return true;
}

} // namespace memreel::guard
