#include "toolchain/compiler/runtime_link.h"

#include "support/installation.h"
#include "toolchain/compiler/response_file.h"

#include <stdexcept>

namespace fs = std::filesystem;

namespace memreel::toolchain {

using namespace support;

namespace {

fs::path existing(const fs::path &library) {
  if (!fs::exists(library))
    throw std::runtime_error("the runtime " + library.string() + " is missing; install the C++ headers for " +
                             library.parent_path().filename().string() + "-linux-gnu and build memreel again");
  return library;
}

/// A symbol has only one wrapper, and the runtime cannot do without its own.
std::string wrapsIn(const fs::path &responseFile, const Invocation &invocation) {
  std::string argument = "@" + responseFile.string();
  for (const std::string &word : expandResponseFile(argument).arguments)
    if (invocation.wrappedSymbols.contains(std::string(after(word, "--wrap="))))
      throw std::runtime_error(word +
                               " cannot be combined with a static link, in which the runtime wraps that function "
                               "too; link dynamically, or drop the --wrap");
  return argument;
}

Words staticArguments(const Invocation &invocation, const fs::path &folder, bool isCxx) {
  if (invocation.omitsDefaultLibraries && !invocation.namesLibc)
    throw std::runtime_error("the runtime needs libc, which this static link leaves out; add -lc");
  Words arguments = {"--whole-archive", existing(folder / "libmemreel-rt.a"), "--no-whole-archive",
                     wrapsIn(folder / "static-link.rsp", invocation)};
  if (!isCxx || invocation.omitsDefaultLibraries || invocation.omitsCxxLibrary)
    return arguments;
  return arguments + Words{folder / "static-operators.o", wrapsIn(folder / "static-operators.rsp", invocation)};
}

} // namespace

fs::path runtimeFolder(const Invocation &invocation, const Clang &clang) {
  std::string target = invocation.target;
  if (const std::string name = clang.path.filename(); target.empty() && name.find("-linux-") != std::string::npos)
    target = name.substr(0, name.rfind("-clang")); // as in aarch64-linux-gnu-clang
  if (target.empty())
    target = MEMREEL_HOST_ARCH "-linux-gnu";
  std::string arch = target.substr(0, target.find('-'));
  arch = arch == "arm64" ? "aarch64" : arch == "amd64" ? "x86_64" : arch;
  const bool supported = (arch == "x86_64" || arch == "aarch64") && target.find("-linux") != std::string::npos &&
                         !target.ends_with("32") && invocation.narrowPointerFlag.empty();
  if (!supported)
    throw std::runtime_error("cannot record code built for " +
                             (invocation.narrowPointerFlag.empty() ? target : invocation.narrowPointerFlag) +
                             "; build for x86_64-linux-gnu or aarch64-linux-gnu");
  return partsFolder() / arch;
}

Words runtimeArguments(const Invocation &invocation, const Clang &clang, bool isCxx) {
  const fs::path folder = runtimeFolder(invocation, clang);
  if (invocation.linksStatically())
    return staticArguments(invocation, folder, isCxx);
  // Without a global operator new for it to stand in front of, the runtime's would displace those of plugins.
  const bool linksCxxLibrary = isCxx && !invocation.omitsDefaultLibraries && !invocation.omitsCxxLibrary &&
                               !invocation.linksCxxLibraryStatically;
  const bool hasOperators = invocation.linksProgram() && (linksCxxLibrary || invocation.namesOperatorNewLibrary);
  return {"--push-state", "--no-as-needed", existing(folder / "libmemreel-rt-stub.so"),
          "--pop-state",  "-rpath",         hasOperators ? folder / "c++" : folder};
}

} // namespace memreel::toolchain
