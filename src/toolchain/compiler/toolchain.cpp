#include "toolchain/compiler/toolchain.h"

#include "cli/parts.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <sstream>
#include <stdexcept>

namespace fs = std::filesystem;
using namespace std::string_literals;

namespace memreel::cli::compiler {
namespace {

bool isProgram(const fs::path &path) {
  std::error_code ignored;
  return access(path.c_str(), X_OK) == 0 && fs::is_regular_file(path, ignored);
}

/// A build may put a wrapper on the PATH under clang's name, and it must not start itself.
bool isWrapper(const fs::path &program) { return fs::canonical(program).filename().native().starts_with("memreel-"); }

std::optional<fs::path> findProgram(const std::string &name) {
  if (name.find('/') != std::string::npos)
    return isProgram(name) && !isWrapper(name) ? std::optional<fs::path>(name) : std::nullopt;
  const char *searchPath = std::getenv("PATH");
  std::istringstream folders(searchPath ? searchPath : "/usr/bin:/bin");
  for (std::string folder; std::getline(folders, folder, ':');)
    if (fs::path path = fs::path(folder.empty() ? "." : folder) / name; isProgram(path) && !isWrapper(path))
      return path;
  return std::nullopt;
}

std::vector<char *> pointersTo(std::vector<std::string> &command) {
  std::vector<char *> pointers(command.size() + 1);
  std::ranges::transform(command, pointers.begin(), [](std::string &word) { return word.data(); });
  return pointers;
}

std::string outputOf(std::vector<std::string> command) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0)
    return "";
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  const int error = posix_spawn(&child, command[0].c_str(), &actions, nullptr, pointersTo(command).data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  std::string output;
  char block[4096];
  for (ssize_t size = 0; (size = read(ends[0], block, sizeof block)) > 0;)
    output.append(block, size);
  close(ends[0]);
  if (error == 0)
    waitpid(child, nullptr, 0);
  return output;
}

unsigned leadingNumber(std::string_view text) {
  unsigned number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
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
  constexpr std::string_view kDefinition = "#define __clang_major__ ";
  const std::string macros = outputOf({program, "-E", "-dM", "-x", "c", "/dev/null"});
  const size_t start = macros.find(kDefinition);
  return start == std::string::npos ? 0 : leadingNumber(macros.substr(start + kDefinition.size()));
}

Clang requestedClang(const std::string &name, const std::vector<unsigned> &supported) {
  const std::optional<fs::path> path = findProgram(name);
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
  std::string names;
  for (const unsigned version : versions)
    names += (names.empty() ? "clang-" : " or clang-") + std::to_string(version);
  return names;
}

std::optional<Clang> asSupportedClang(const std::string &name) {
  const std::optional<fs::path> path = findProgram(name);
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
    if (const auto path = findProgram("clang-" + std::to_string(version)))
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
  if (auto numbered = findProgram("ld.lld-" + std::to_string(clang.version)))
    return numbered;
  auto plain = isProgram(beside) ? beside : findProgram("ld.lld");
  if (plain && outputOf({*plain, "--version"}).find("LLD " + std::to_string(clang.version) + ".") != std::string::npos)
    return plain;
  return std::nullopt;
}

void execute(std::vector<std::string> command, const std::string &nextStep) {
  execvp(command[0].c_str(), pointersTo(command).data());
  throw std::runtime_error("cannot run " + command[0] + ": " + std::strerror(errno) + "; " + nextStep);
}

} // namespace memreel::cli::compiler
