#include "memreel/guard.h"

#include "guard/doubled_registers.h"
#include "guard/sink_hook.h"

#include <llvm-c/Core.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/Support/CommandLine.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <string_view>

namespace memreel::guard {
namespace {

std::atomic<MemreelGuardMethod> methodInUse = MEMREEL_GUARD_NONE;

std::string_view environment(const char *name) {
  const char *value = std::getenv(name);
  return value ? value : "";
}

bool hookIsWanted() {
  const std::string_view wanted = environment("MEMREEL_GUARD_METHOD");
  if (!wanted.empty() && wanted != "hook" && wanted != "option")
    std::fputs("memreel guard: MEMREEL_GUARD_METHOD must be 'hook' or 'option'; trying the hook\n", stderr);
  return wanted != "option";
}

MemreelGuardMethod switchFoldingOff() {
  llvm::cl::Option *option = llvm::cl::getRegisteredOptions().lookup("aarch64-enable-sink-fold");
  if (!option)
    return MEMREEL_GUARD_NOT_NEEDED;
  // The initial value, because hosts such as lld reset all options between jobs.
  static_cast<llvm::cl::opt<bool> *>(option)->setInitialValue(false);
  return MEMREEL_GUARD_OPTION;
}

MemreelGuardMethod install() {
  unsigned hostVersion = 0;
  LLVMGetVersion(&hostVersion, nullptr, nullptr);
  if (hostVersion != LLVM_VERSION_MAJOR) {
    std::fprintf(stderr, "memreel guard: built for LLVM %d but loaded into LLVM %u; use the guard for LLVM %u\n",
                 LLVM_VERSION_MAJOR, hostVersion, hostVersion);
    return MEMREEL_GUARD_NONE;
  }
  return hookIsWanted() && hookMachineSink(sinkWithoutDoubledFolds) ? MEMREEL_GUARD_HOOK : switchFoldingOff();
}

} // namespace
} // namespace memreel::guard

MemreelGuardMethod memreelGuardInstall() {
  using namespace memreel::guard;
  static std::once_flag once;
  std::call_once(once, [] {
    methodInUse = install();
    if (const std::string_view verbose = environment("MEMREEL_GUARD_VERBOSE"); !verbose.empty() && verbose != "0")
      std::fprintf(stderr, "memreel guard: method: %s\n", memreelGuardMethodName(methodInUse));
  });
  return methodInUse;
}

MemreelGuardMethod memreelGuardMethod() { return memreel::guard::methodInUse; }

const char *memreelGuardMethodName(MemreelGuardMethod method) {
  switch (method) {
  case MEMREEL_GUARD_HOOK:
    return "hook";
  case MEMREEL_GUARD_OPTION:
    return "option";
  case MEMREEL_GUARD_NOT_NEEDED:
    return "not needed";
  case MEMREEL_GUARD_NONE:
    break;
  }
  return "none";
}
