#include "toolchain/compiler/clang_command.h"

#include "support/installation.h"
#include "support/text.h"
#include "toolchain/compiler/runtime_link.h"

#include <cstdlib>
#include <fstream>
#include <stdexcept>

namespace fs = std::filesystem;

namespace memreel::toolchain {

using namespace support;

namespace {

void append(Words &words, const Words &more) { words.insert(words.end(), more.begin(), more.end()); }

void appendEachAfter(Words &words, const std::string &flag, const Words &values) {
  for (const std::string &value : values)
    append(words, {flag, value});
}

/// These replace the allocator, move variables, or add accesses of their own after the tracer has run.
void refuseSanitizers(const Invocation &invocation) {
  for (const char *name : {"address", "hwaddress", "kernel-address", "kernel-hwaddress", "thread", "memory",
                           "kernel-memory", "leak", "dataflow", "type", "realtime", "numerical", "safe-stack", "scudo",
                           "memtag", "memtag-stack", "memtag-heap", "memtag-globals"})
    if (invocation.sanitizers.contains(name))
      throw std::runtime_error("-fsanitize=" + std::string(name) +
                               " cannot be combined with tracing; drop it, or make a separate build with plain clang");
}

Words plugins(const Clang &clang) {
  Words paths = {pluginPath("tracer", clang.version)};
  if (const fs::path guard = pluginPath("guard", clang.version); fs::exists(guard))
    paths.push_back(guard);
  return paths;
}

Words compileFlags(const Invocation &invocation, const Clang &clang) {
  // With -fstandalone-debug each module has its types in full. -fplugin loads the tracer early enough for its options
  // to be known.
  Words flags = {"-g", "-fstandalone-debug", "-fplugin=" + pluginPath("tracer", clang.version).string()};
  for (const std::string &plugin : plugins(clang))
    flags.push_back("-fpass-plugin=" + plugin);
  // The prefix's own include folder may be /usr/include, which a cross build or -nostdinc must not see.
  append(flags, {"-idirafter", partsFolder() / "include"});
  // Without a sanitizer, the last option does one thing: clang marks where the scopes of variables end at -O0 too.
  if (invocation.records())
    append(flags,
           {"-D__MEMREEL__=1", "-isystem", partsFolder() / "overlay", "-Xclang", "-fsanitize-address-use-after-scope"});

  Words options = {"-memreel-mode=" + invocation.mode};
  for (const std::string &glob : invocation.only)
    options.push_back("-memreel-only=" + glob);
  for (const std::string &glob : invocation.skip)
    options.push_back("-memreel-skip=" + glob);
  if (invocation.mirrorBits)
    options.push_back("-memreel-mirror-bits=" + std::to_string(*invocation.mirrorBits));
  if (invocation.lto && !invocation.isThinLtoBackend)
    options.emplace_back("-memreel-at-link");
  // A bare -mllvm would also reach the assembler, which loads no plugins.
  for (const std::string &option : options)
    appendEachAfter(flags, "-Xclang", {"-mllvm", option});
  return flags;
}

/// ccache keys its cache on the wrapper and its arguments, which say nothing of the clang, the plugins or the variables
/// in use. The header makes it preprocess the source every time, and puts a fingerprint of those into the result.
Words compilerCacheFlags(const Invocation &invocation, const Clang &clang, const Words &compileFlags) {
  if (!std::getenv("CCACHE_DISABLE")) // which ccache sets for the compilers that it runs
    return {};
  Words flags = {"-Xclang", "-include", "-Xclang", partsFolder() / "overlay" / "memreel-ccache.h"};
  std::string settings = join(compileFlags, "\n");
  for (const std::string &file : plugins(clang) + Words{clang.path})
    settings += file + std::to_string(fs::last_write_time(file).time_since_epoch().count());
  if (invocation.onlyPreprocesses)
    flags.push_back("-D__MEMREEL_FINGERPRINT__=\"" + std::to_string(std::hash<std::string>()(settings)) + '"');
  return flags;
}

bool isBitcode(const std::string &file) {
  char magic[4] = {};
  std::ifstream(file, std::ios::binary).read(magic, sizeof magic);
  return std::string_view(magic, sizeof magic) == "BC\xC0\xDE";
}

bool isFromRustc(const std::string &object) { return object.ends_with(".rcgu.o"); }

/// Bitcode is instrumented when it is linked, after the last inlining, and only lld can load the plugins for that.
Words linkTimeFlags(const Invocation &invocation, const Clang &clang) {
  const std::string chosen = invocation.linkerPath.empty() ? invocation.linker : invocation.linkerPath;
  const bool choseLld = fs::path(chosen).filename().native().find("lld") != std::string::npos;
  const bool needsLld = invocation.lto || std::ranges::any_of(invocation.objects, isBitcode);
  if (!needsLld && !choseLld)
    return {};
  if (!chosen.empty() && !choseLld)
    throw std::runtime_error("the linker '" + chosen + "' cannot instrument LTO code; use -fuse-ld=lld, or -fno-lto");

  Words flags = {"-fuse-ld=lld"};
  if (invocation.linkerPath.empty()) {
    const std::optional<fs::path> lld = findLld(clang);
    if (!lld && !needsLld)
      return {};
    if (!lld)
      throw std::runtime_error("LTO needs the lld that matches clang; install lld-" + std::to_string(clang.version) +
                               ", or use -fno-lto");
    flags.push_back("--ld-path=" + lld->string());
  }
  for (const std::string &plugin : plugins(clang))
    append(flags, {"-Xlinker", "--load-pass-plugin=" + plugin});
  // At level 0 ThinLTO runs no plugin's passes. Functions compiled with clang -O0 stay unoptimised at level 1, but
  // rustc's do not, so there the pass is named.
  if (invocation.linksAtO0 && std::ranges::any_of(invocation.objects, isFromRustc))
    append(flags, {"-Xlinker",
                   "--lto-newpm-passes=" + (invocation.records() ? "memreel-" + invocation.mode : "memory-trace")});
  else if (invocation.linksAtO0)
    append(flags, {"-Xlinker", "--lto-O1"});
  return flags;
}

void appendWithoutUnusedWarnings(Words &command, const Words &flags) {
  if (flags.empty())
    return;
  command.emplace_back("--start-no-unused-arguments");
  append(command, flags);
  command.emplace_back("--end-no-unused-arguments");
}

} // namespace

Words clangCommand(const Invocation &invocation, const Clang &clang, bool isCxx, const Words &linkerArguments) {
  Words command = {clang.path, isCxx ? "--driver-mode=g++" : "--driver-mode=gcc"};
  if (!invocation.hasInputs) {
    append(command, invocation.clangArguments);
    return command;
  }
  if (invocation.makesCode) {
    refuseSanitizers(invocation);
    if (invocation.records())
      runtimeFolder(invocation, clang); // refuses a target that has none
  }

  Words first = compileFlags(invocation, clang);
  append(first, compilerCacheFlags(invocation, clang, first));
  if (invocation.links() && !invocation.relocatable) {
    if (invocation.records())
      appendEachAfter(first, "-Xlinker", runtimeArguments(invocation, clang, isCxx) + linkerArguments);
    // Libraries that are opened later then share the program's log buffer, and the lines stay in order.
    if (invocation.logs() && !invocation.linksStatically())
      first.emplace_back("-Wl,--export-dynamic-symbol=_TraceMemory,--export-dynamic-symbol=__memreel_flush_log");
  }
  appendWithoutUnusedWarnings(command, first);

  const Words &own = invocation.clangArguments;
  const auto endOfFlags = std::ranges::find(own, "--");
  command.insert(command.end(), own.begin(), endOfFlags);
  if (invocation.links())
    appendWithoutUnusedWarnings(command, linkTimeFlags(invocation, clang));
  command.insert(command.end(), endOfFlags, own.end());
  return command;
}

} // namespace memreel::toolchain
