// Ends a host of another LLVM version as it loads the plugin, since llc would otherwise compile unprotected.
#include <llvm/Config/llvm-config.h>

#include <cstdio>
#include <cstdlib>

extern "C" [[gnu::weak]] void LLVMGetVersion(unsigned *major, unsigned *minor, unsigned *patch); // new in LLVM 16

namespace {

// Before the plugin's other constructors, which call LLVM.
[[gnu::constructor(101)]] void checkHost() {
  unsigned host = 0;
  if (LLVMGetVersion)
    LLVMGetVersion(&host, nullptr, nullptr);
  if (host == LLVM_VERSION_MAJOR)
    return;
  std::fprintf(stderr, "memreel guard: unable to load plugin: it was built for LLVM %d, and ", LLVM_VERSION_MAJOR);
  if (host == 0)
    std::fputs("this program has an LLVM before 16, or does not export it; `memreel-guard probe` names a remedy\n",
               stderr);
  else
    std::fprintf(stderr,
                 "this is LLVM %u; use `memreel path guard --llvm %u`, or a remedy from `memreel-guard probe`\n", host,
                 host);
  std::_Exit(1);
}

} // namespace
