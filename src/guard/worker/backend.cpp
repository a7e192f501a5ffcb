#include "guard/worker/backend.h"

#include "guard/sink_hook.h"
#include "guard/worker/failure.h"

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/CodeGen/MachineFunction.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;

namespace memreel::guard {
namespace {

std::vector<FunctionHit> hits;

bool recordHits(MachineFunction &function, function_ref<bool()> runSink) {
  for (DoubledFold &fold : findDoubledFolds(function, runSink))
    hits.push_back({function.getName().str(), std::move(fold)});
  return true;
}

LLVMCodeGenOptLevel codeGenLevel(char level) {
  return level >= '0' && level <= '3' ? static_cast<LLVMCodeGenOptLevel>(level - '0') : LLVMCodeGenLevelDefault;
}

// Through the C interface, which is the same in every version.
std::unique_ptr<TargetMachine> createMachine(const BackendSettings &settings) {
  LLVMInitializeAArch64TargetInfo();
  LLVMInitializeAArch64Target();
  LLVMInitializeAArch64TargetMC();
  LLVMInitializeAArch64AsmParser();
  LLVMTargetRef target = nullptr;
  if (LLVMGetTargetFromTriple(settings.triple.c_str(), &target, nullptr))
    return nullptr;
  LLVMTargetMachineRef machine = LLVMCreateTargetMachine(
      target, Triple::normalize(settings.triple).c_str(), settings.cpu.c_str(), settings.features.c_str(),
      codeGenLevel(settings.level), LLVMRelocDefault, LLVMCodeModelDefault);
  LLVMSetTargetMachineGlobalISel(machine, settings.globalIsel);
  LLVMSetTargetMachineGlobalISelAbort(machine, LLVMGlobalISelAbortDisable);
  return std::unique_ptr<TargetMachine>(reinterpret_cast<TargetMachine *>(machine));
}

void retarget(Module &module, const TargetMachine &machine) {
  const bool isForeign =
      !Triple(module.getTargetTriple()).isAArch64() && !Triple(module.getTargetTriple()).str().empty();
  const StringRef features = machine.getTargetFeatureString();
  for (Function &function : module) {
    if (isForeign)
      for (const StringRef attribute : {"target-cpu", "target-features", "tune-cpu"})
        function.removeFnAttr(attribute);
    if (const StringRef own = function.getFnAttribute("target-features").getValueAsString();
        !own.empty() && !features.empty())
      function.addFnAttr("target-features", (own + "," + features).str());
  }
  LLVMSetTarget(wrap(&module), machine.getTargetTriple().str().c_str());
  module.setDataLayout(machine.createDataLayout());
}

Error optimize(Module &module, TargetMachine &machine, char level) {
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  // As clang does from -O2 up.
  LLVMPassBuilderOptionsSetSLPVectorization(options, level != '1');
  const std::string pipeline = std::string("default<O") + level + ">";
  LLVMErrorRef error =
      LLVMRunPasses(wrap(&module), pipeline.c_str(), reinterpret_cast<LLVMTargetMachineRef>(&machine), options);
  LLVMDisposePassBuilderOptions(options);
  return unwrap(error);
}

} // namespace

std::string dataLayoutOf(const std::string &triple) {
  BackendSettings settings;
  settings.triple = triple;
  const std::unique_ptr<TargetMachine> machine = createMachine(settings);
  return machine ? machine->createDataLayout().getStringRepresentation() : "";
}

Expected<std::vector<FunctionHit>> findHits(Module &module, const BackendSettings &settings) {
  const std::unique_ptr<TargetMachine> machine = createMachine(settings);
  if (!machine || !hookMachineSink(recordHits))
    return failure("cannot run the backend for " + settings.triple);
  retarget(module, *machine);
  if (settings.optimizeFirst)
    if (Error error = optimize(module, *machine, settings.level))
      return error;

  const char *const arguments[] = {"guard-worker", "-stop-after=machine-sink"};
  cl::ParseCommandLineOptions(std::size(arguments), arguments);
  legacy::PassManager passes;
  raw_null_ostream nowhere;
  if (machine->addPassesToEmitFile(passes, nowhere, nullptr, CodeGenFileType::Null))
    return failure("cannot build the pipeline for " + settings.triple);
  passes.run(module);
  return std::move(hits);
}

} // namespace memreel::guard
