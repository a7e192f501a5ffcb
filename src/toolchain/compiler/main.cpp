// memreel-cc and memreel-c++: clang with the plugins loaded and the runtime linked.
#include "toolchain/compiler/driver.h"

#include <cstdio>
#include <filesystem>
#include <string_view>

namespace {

constexpr std::string_view kName = MEMREEL_WRAPPER_NAME;

constexpr char kHelp[] = "Usage: " MEMREEL_WRAPPER_NAME R"( [FLAG...] CLANG-ARGUMENT...

Builds a program for `memreel record`. MEMREEL_CLANG names the clang to use.

  --memreel-log          Write memory-traces.log in place of recording
  --memreel-check        Do both, to compare them
  --memreel-only=GLOB    Trace only these functions or source files (repeatable)
  --memreel-skip=GLOB    Do not trace these functions or source files (repeatable)
  --memreel-mirror=SIZE  Each thread's mirror of memory: a power of two from 64 to 64M
  --memreel-launch CC    Stand in for CC as a compiler launcher; uses CC if it is a supported clang

Every other argument goes to clang:

)";

} // namespace

int main(int argc, char **argv) {
  using namespace memreel::toolchain;
  try {
    const std::string calledAs = std::filesystem::path(argv[0]).filename();
    for (const std::string tool : {"clang-scan-deps", "llvm-ar", "llvm-ranlib"})
      if (calledAs == "memreel-" + tool)
        return runCompanionTool(tool, {argv + 1, argv + argc});
    const Invocation invocation = parseInvocation({argv + 1, argv + argc});
    if (invocation.asksForHelp) {
      std::fputs(kHelp, stdout);
      std::fflush(stdout);
    }
    return compile(invocation, kName.ends_with("++"));
  } catch (const std::exception &error) {
    std::fprintf(stderr, MEMREEL_WRAPPER_NAME ": error: %s\n", error.what());
    return 1;
  }
}
