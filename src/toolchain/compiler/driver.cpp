#include "toolchain/compiler/driver.h"

#include "support/programs.h"
#include "support/subprocess.h"
#include "toolchain/compiler/clang_command.h"
#include "toolchain/compiler/own_allocator.h"
#include "toolchain/compiler/runtime_link.h"

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <sys/prctl.h>
#include <sys/wait.h>

namespace fs = std::filesystem;

namespace memreel::toolchain {

using namespace support;

namespace {

constexpr const char *kIfClangFails = "check MEMREEL_CLANG";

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

/// A linker passes no options to a plugin, and bitcode from another compiler carries no request of its own.
void instructLinker(const Invocation &invocation) {
  setenv("MEMREEL_MODE", invocation.mode.c_str(), 1);
  setenv("MEMREEL_ONLY", join(invocation.only, "\n").c_str(), 1);
  setenv("MEMREEL_SKIP", join(invocation.skip, "\n").c_str(), 1);
}

/// Returns the exit status. The command shares this process's streams and fate.
int runInForeground(const Words &command) {
  std::signal(SIGCHLD, SIG_DFL);
  const pid_t child = start(command, {}, [] { return prctl(PR_SET_PDEATHSIG, SIGTERM) == 0; });
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (WIFEXITED(status))
    return WEXITSTATUS(status);
  std::raise(WTERMSIG(status));
  return 128 + WTERMSIG(status);
}

/// In a program of one file, the calls of its own malloc are bound or inlined before the linker could wrap them.
bool mayHaveOwnAllocator(const Invocation &invocation) {
  return invocation.records() && invocation.linksProgram() && !invocation.linksStatically() &&
         invocation.linkableInputs > 1;
}

void linkAgainForAllocator(const Invocation &invocation, const Clang &clang, bool isCxx, const Words &functions) {
  const Outcome outcome =
      run(clangCommand(invocation, clang, isCxx, ownAllocatorArguments(functions, runtimeFolder(invocation, clang))),
          {.ownGroup = false});
  if (!outcome.succeeded())
    throw std::runtime_error("linking with wrappers around it fails with '" + std::string(after(outcome.err, "")) +
                             "'");
  exportAllocatorStubs(invocation.output, functions);
}

void warnOfUnrecordedHeap(const Invocation &invocation, const std::string &cause) {
  std::fprintf(stderr,
               "memreel: warning: %s has an allocator of its own, whose blocks will not be recorded: %s; link the "
               "allocator as a shared library\n",
               invocation.output.c_str(), cause.c_str());
}

int linkProgram(const Invocation &invocation, const Clang &clang, bool isCxx) {
  const Words command = clangCommand(invocation, clang, isCxx);
  if (const int status = runInForeground(command); status != 0)
    return status;
  const AllocatorUse use = findAllocatorUse(invocation.output);
  if (!use.unseenFunctions.empty())
    std::fprintf(stderr,
                 "memreel: warning: %s calls %s, which a trace does not show as allocation or release; annotate those "
                 "blocks with <memreel/memreel.h>\n",
                 invocation.output.c_str(), join(use.unseenFunctions, ", ").c_str());
  const Words &functions = use.ownFunctions;
  if (functions.empty())
    return 0;
  const auto isWrapped = [&](const std::string &name) { return invocation.wrappedSymbols.contains(name); };
  if (invocation.readsStandardInput || std::ranges::any_of(functions, isWrapped)) {
    warnOfUnrecordedHeap(invocation, invocation.readsStandardInput
                                         ? "that takes a second link, and the input was a pipe"
                                         : "that takes the --wrap that the link already uses");
    return 0;
  }
  try {
    linkAgainForAllocator(invocation, clang, isCxx, functions);
    return 0;
  } catch (const std::runtime_error &error) {
    warnOfUnrecordedHeap(invocation, error.what());
    return runInForeground(command);
  }
}

/// The scanner has clang built in, so it must be given the command that the wrapper would run.
void expandScannedCommand(Words &arguments, const Clang &clang) {
  const auto dashes = std::ranges::find(arguments, "--");
  if (arguments.end() - dashes < 2)
    return;
  const Words command = clangCommand(parseInvocation({dashes + 2, arguments.end()}), clang, dashes[1].ends_with("++"));
  arguments = Words(arguments.begin(), dashes + 1) + command;
}

} // namespace

int compile(Invocation invocation, bool isCxx) {
  instructLinker(invocation);
  const Clang clang = chooseClang(invocation);
  if (mayHaveOwnAllocator(invocation))
    return linkProgram(invocation, clang, isCxx);
  execute(clangCommand(invocation, clang, isCxx), kIfClangFails);
}

int runCompanionTool(const std::string &tool, Words arguments) {
  const Clang clang = findClang();
  if (tool == "clang-scan-deps")
    expandScannedCommand(arguments, clang);
  const fs::path beside = fs::canonical(clang.path).parent_path() / tool;
  std::string program = isProgram(beside) ? beside.string() : tool + "-" + std::to_string(clang.version);
  // Where LLVM's archiver is not installed, CMake would have used the system's.
  if (!findProgram(program) && tool.starts_with("llvm-"))
    program = after(tool, "-");
  execute(Words{program} + arguments, "install it with clang " + std::to_string(clang.version));
}

} // namespace memreel::toolchain
