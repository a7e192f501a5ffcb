// Compiles a function for AArch64 with ORC, on any host. With --no-guard it skips one call, and LLVM crashes.
#include <memreel/guard.h>

#include <llvm-c/Core.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/Target.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char kTriple[] = "aarch64-unknown-linux-gnu";

static void exitOnError(LLVMErrorRef error) {
  if (error) {
    fprintf(stderr, "%s\n", LLVMGetErrorMessage(error));
    exit(1);
  }
}

// int32_t scaled(uint64_t n) { uint64_t low = 2114293064 * n & 0xffffffff; return *(int32_t *)(low + low); }
static LLVMModuleRef buildModule(LLVMContextRef context) {
  LLVMTypeRef i32 = LLVMInt32TypeInContext(context), i64 = LLVMInt64TypeInContext(context);
  LLVMModuleRef module = LLVMModuleCreateWithNameInContext("example", context);
  LLVMValueRef function = LLVMAddFunction(module, "scaled", LLVMFunctionType(i32, &i64, 1, 0));
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, function, ""));
  LLVMValueRef product = LLVMBuildMul(builder, LLVMConstInt(i64, 2114293064, 0), LLVMGetParam(function, 0), "");
  LLVMValueRef low = LLVMBuildAnd(builder, product, LLVMConstInt(i64, 0xffffffff, 0), "");
  LLVMValueRef twice = LLVMBuildAdd(builder, low, low, "");
  LLVMValueRef address = LLVMBuildIntToPtr(builder, twice, LLVMPointerTypeInContext(context, 0), "");
  LLVMBuildRet(builder, LLVMBuildLoad2(builder, i32, address, ""));
  LLVMDisposeBuilder(builder);
  return module;
}

static LLVMOrcLLJITRef createJit(void) {
  LLVMInitializeAArch64TargetInfo();
  LLVMInitializeAArch64Target();
  LLVMInitializeAArch64TargetMC();
  LLVMInitializeAArch64AsmPrinter();
  LLVMTargetMachineRef machine = LLVMCreateTargetMachine(LLVMGetTargetFromName("aarch64"), kTriple, "", "",
                                                         LLVMCodeGenLevelDefault, LLVMRelocPIC, LLVMCodeModelSmall);
  LLVMOrcLLJITBuilderRef builder = LLVMOrcCreateLLJITBuilder();
  LLVMOrcLLJITBuilderSetJITTargetMachineBuilder(builder,
                                                LLVMOrcJITTargetMachineBuilderCreateFromTargetMachine(machine));
  LLVMOrcLLJITRef jit = NULL;
  exitOnError(LLVMOrcCreateLLJIT(&jit, builder));
  return jit;
}

int main(int argc, char **argv) {
  if (argc < 2 || strcmp(argv[1], "--no-guard") != 0)
    memreelGuardInstall();
  printf("guard: %s\n", memreelGuardMethodName(memreelGuardMethod()));
  fflush(stdout);

  LLVMOrcLLJITRef jit = createJit();
  // The module lives in a context of its own, which outlives the JIT.
  LLVMContextRef context = LLVMContextCreate();
  LLVMOrcThreadSafeContextRef lock = LLVMOrcCreateNewThreadSafeContext();
  exitOnError(LLVMOrcLLJITAddLLVMIRModule(jit, LLVMOrcLLJITGetMainJITDylib(jit),
                                          LLVMOrcCreateNewThreadSafeModule(buildModule(context), lock)));
  LLVMOrcExecutorAddress address = 0;
  exitOnError(LLVMOrcLLJITLookup(jit, &address, "scaled"));
  printf("compiled scaled() at %#llx\n", (unsigned long long)address);

  exitOnError(LLVMOrcDisposeLLJIT(jit));
  LLVMOrcDisposeThreadSafeContext(lock);
  LLVMContextDispose(context);
  return 0;
}
