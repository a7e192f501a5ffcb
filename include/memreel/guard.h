// Protects a program that compiles with LLVM from the AArch64 sink-and-fold bug.
//
//   if (memreelGuardInstall() == MEMREEL_GUARD_NONE)
//     fprintf(stderr, "the JIT is not protected\n");
//
// Link libmemreel-guard-N.a, where N is the major version of the program's LLVM. See docs/guard.md.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

typedef enum MemreelGuardMethod {
  // Not protected: nothing was installed yet, or the guard was built for another major version of LLVM.
  MEMREEL_GUARD_NONE = 0,
  // A hook in MachineSink blocks the offending fold. All other code stays the same.
  MEMREEL_GUARD_HOOK = 1,
  // LLVM's -aarch64-enable-sink-fold=false blocks every such fold.
  MEMREEL_GUARD_OPTION = 2,
  // The hook is not in use and this LLVM has no AArch64 sink-and-fold to switch off.
  MEMREEL_GUARD_NOT_NEEDED = 3
} MemreelGuardMethod;

// Protects every code generation pipeline that is built from now on. Call it before other threads start to
// compile. Later calls, from any thread, return the first call's answer.
__attribute__((visibility("default"))) MemreelGuardMethod memreelGuardInstall(void);

// The method in use; installs nothing.
__attribute__((visibility("default"))) MemreelGuardMethod memreelGuardMethod(void);

// "none", "hook", "option" or "not needed".
__attribute__((visibility("default"))) const char *memreelGuardMethodName(MemreelGuardMethod method);

#ifdef __cplusplus
}
#endif
