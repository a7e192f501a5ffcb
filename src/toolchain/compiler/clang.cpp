#include "toolchain/compiler/clang.h"

#include "support/installation.h"
#include "support/programs.h"
#include "support/subprocess.h"

#include <cstdlib>
#include <stdexcept>

namespace fs = std::filesystem;
using namespace std::string_literals;

namespace memreel::toolchain {

using namespace support;

namespace {

/// A build may put a wrapper on the PATH under clang's name, and it must not start itself.
bool isWrapper(const fs::path &program) { return fs::canonical(program).filename().native().starts_with("memreel-"); }

std::optional<fs::path> findRealProgram(const std::string &name) {
  const std::vector<fs::path> programs = findPrograms(name);
  const auto real = std::ranges::find_if_not(programs, isWrapper);
  return real == programs.end() ? std::nullopt : std::optional(*real);
}

/// Empty if it cannot be run.
std::string outputOf(const Words &command) {
  try {
    return run(command, {.ownGroup = false}).out;
  } catch (const CannotRun &) {
    return "";
  }
}

/// Reads the version off clang's own folder of headers, which is far quicker than starting it. 0 if that is unclear.
unsigned versionFromLayout(const fs::path &program) {
  const fs::path real = fs::canonical(program);
  if (!real.filename().native().starts_with("clang") || !isProgram(real.parent_path() / "llvm-config"))
    return 0;
  unsigned version = 0;
  std::error_code ignored;
  for (const auto &entry : fs::directory_iterator(real.parent_path().parent_path() / "lib" / "clang", ignored)) {
    const unsigned found = leadingNumber(entry.path().filename().native());
    if (version != 0 && found != version)
      return 0;
    version = found;
  }
  return version;
}

/// 0 if `program` is not clang.
unsigned clangVersion(const fs::path &program) {
  if (const unsigned version = versionFromLayout(program))
    return version;
  return leadingNumber(after(outputOf({program, "-E", "-dM", "-x", "c", "/dev/null"}), "#define __clang_major__ "));
}

Clang requestedClang(const std::string &name, const std::vector<unsigned> &supported) {
  const std::optional<fs::path> path = findRealProgram(name);
  const unsigned version = path ? clangVersion(*path) : 0;
  if (std::ranges::count(supported, version) != 0)
    return {*path, version};
  const std::string problem = !path          ? "is not a compiler that can be found and run"
                              : version == 0 ? "is not clang"
                                             : "is clang " + std::to_string(version) + ", which is not supported";
  throw std::runtime_error("MEMREEL_CLANG=" + name + " " + problem + "; set it to " + nameClangs(supported));
}

} // namespace

std::vector<unsigned> supportedVersions() {
  std::vector<unsigned> supported = pluginVersions("tracer");
  if (supported.empty())
    throw std::runtime_error("no tracer plugin in " + partsFolder().string() + "; build or install all of memreel");
  return supported;
}

std::string nameClangs(const std::vector<unsigned> &versions) {
  Words names;
  for (const unsigned version : versions)
    names.push_back("clang-" + std::to_string(version));
  return inWords(names, "or");
}

std::optional<Clang> asSupportedClang(const std::string &name) {
  const std::optional<fs::path> path = findRealProgram(name);
  const unsigned version = path ? clangVersion(*path) : 0;
  return std::ranges::count(supportedVersions(), version) != 0 ? std::optional(Clang{*path, version}) : std::nullopt;
}

std::optional<Clang> findClang(unsigned version) {
  const char *chosen = std::getenv("MEMREEL_CLANG");
  for (const std::string &name : {std::string(chosen ? chosen : ""), "clang-" + std::to_string(version), "clang"s})
    if (std::optional<Clang> clang = asSupportedClang(name); clang && clang->version == version)
      return clang;
  return std::nullopt;
}

Clang findClang() {
  const std::vector<unsigned> supported = supportedVersions();
  if (const char *name = std::getenv("MEMREEL_CLANG"); name && *name)
    return requestedClang(name, supported);
  for (const unsigned version : supported)
    if (const auto path = findRealProgram("clang-" + std::to_string(version)))
      return {*path, version};
  if (const std::optional<Clang> clang = asSupportedClang("clang"))
    return *clang;
  throw std::runtime_error("no supported clang on the PATH; install " + nameClangs(supported) +
                           ", or set MEMREEL_CLANG to its path");
}

std::optional<fs::path> findLld(const Clang &clang) {
  fs::path beside = fs::canonical(clang.path).parent_path() / "ld.lld";
  if (versionFromLayout(clang.path) == clang.version && isProgram(beside))
    return beside;
  if (auto numbered = findRealProgram("ld.lld-" + std::to_string(clang.version)))
    return numbered;
  auto plain = isProgram(beside) ? beside : findRealProgram("ld.lld");
  if (plain && outputOf({*plain, "--version"}).find("LLD " + std::to_string(clang.version) + ".") != std::string::npos)
    return plain;
  return std::nullopt;
}

} // namespace memreel::toolchain
