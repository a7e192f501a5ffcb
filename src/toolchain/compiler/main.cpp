// memreel-cc and memreel-c++: clang with the plugins loaded and the runtime linked.
#include "support/subprocess.h"
#include "toolchain/compiler/clang_command.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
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

using namespace memreel::toolchain;

Clang chooseClang(Invocation &invocation) {
  if (invocation.replacedCompiler.empty())
    return findClang();
  if (const std::optional<Clang> clang = asSupportedClang(invocation.replacedCompiler))
    return *clang;
  // The flags were chosen for another compiler.
  std::vector<std::string> &arguments = invocation.clangArguments;
  arguments.insert(std::ranges::find(arguments, "--"),
                   {"-Wno-unknown-warning-option", "-Wno-ignored-optimization-argument", "-Qunused-arguments"});
  return findClang();
}

} // namespace

int main(int argc, char **argv) {
  try {
    Invocation invocation = parseInvocation({argv + 1, argv + argc});
    if (invocation.asksForHelp) {
      std::fputs(kHelp, stdout);
      std::fflush(stdout);
    }
    // For bitcode from another compiler, which carries no request of its own to the linker.
    setenv("MEMREEL_MODE", invocation.mode.c_str(), 1);
    const Clang clang = chooseClang(invocation);
    memreel::support::execute(clangCommand(invocation, clang, kName.ends_with("++")), "check MEMREEL_CLANG");
  } catch (const std::exception &error) {
    std::fprintf(stderr, MEMREEL_WRAPPER_NAME ": error: %s\n", error.what());
    return 1;
  }
}
