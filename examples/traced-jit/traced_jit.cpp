// traced-jit TRACER-PLUGIN FILE.ll
//
// Compiles a module with ORC, instrumented for recording, and runs its `main`.
#include <llvm/Config/llvm-config.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>
#if LLVM_VERSION_MAJOR >= 22
#include <llvm/Plugins/PassPlugin.h>
#else
#include <llvm/Passes/PassPlugin.h>
#endif

using namespace llvm;

namespace {

const ExitOnError orExit("traced-jit: ");

/// The tracer adds itself to the end of the standard pipeline.
void optimiseAndInstrument(Module &module, const PassPlugin &tracer) {
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
  PassBuilder builder;
  tracer.registerPassBuilderCallbacks(builder);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  builder.buildPerModuleDefaultPipeline(OptimizationLevel::O2).run(module, modules);
}

} // namespace

int main(int argc, char **argv) {
  if (argc != 3) {
    errs() << "usage: traced-jit $(memreel path tracer) FILE.ll\n";
    return 2;
  }
  InitializeNativeTarget();
  InitializeNativeTargetAsmPrinter();
  InitializeNativeTargetAsmParser();

  // This option keeps the code from using thread-local variables, which a JIT cannot link to.
  const PassPlugin tracer = orExit(PassPlugin::Load(argv[1]));
  const char *options[] = {argv[0], "-memreel-jit"};
  cl::ParseCommandLineOptions(2, options);

  const auto jit = orExit(orc::LLJITBuilder().create());
  auto context = std::make_unique<LLVMContext>();
  SMDiagnostic problem;
  std::unique_ptr<Module> module = parseIRFile(argv[2], problem, *context);
  if (!module) {
    problem.print(argv[0], errs());
    return 2;
  }
  module->setDataLayout(jit->getDataLayout());
  optimiseAndInstrument(*module, tracer);
  orExit(jit->addIRModule({std::move(module), std::move(context)}));
  return orExit(jit->lookup("main")).toPtr<int()>()();
}
