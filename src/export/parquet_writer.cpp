// Arrow's libraries bring their own C++ library, so only a program of its own is linked with them.
#include "cli/parts.h"
#include "export/formats.h"
#include "output/text.h"

#include <cerrno>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>

namespace memreel::cli {
namespace {

#ifdef MEMREEL_ARROW_VERSION
constexpr std::string_view kArrowVersion = MEMREEL_ARROW_VERSION;
#else
constexpr std::string_view kArrowVersion;
#endif

std::vector<char *> pointersTo(std::vector<std::string> &words) {
  std::vector<char *> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string &word : words)
    pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// Whether it finds its libraries.
bool starts(const std::string &program) {
  posix_spawn_file_actions_t quiet;
  posix_spawn_file_actions_init(&quiet);
  posix_spawn_file_actions_addopen(&quiet, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&quiet, STDOUT_FILENO, STDERR_FILENO);
  std::signal(SIGCHLD, SIG_DFL); // a child cannot be waited for while this is ignored
  std::vector<std::string> words = {program, "--help"};
  pid_t child = 0;
  const int error = posix_spawn(&child, program.c_str(), &quiet, nullptr, pointersTo(words).data(), environ);
  posix_spawn_file_actions_destroy(&quiet);
  int status = 0;
  return error == 0 && waitpid(child, &status, 0) == child && status == 0;
}

std::string_view environment(const char *name) {
  const char *value = std::getenv(name);
  return value ? value : "";
}

/// Where scripts/install-conda-tools puts it.
std::string usersArrow() {
  const std::string_view cache = environment("XDG_CACHE_HOME");
  return fmt::format("{}{}/memreel/arrow-{}", cache.empty() ? environment("HOME") : cache,
                     cache.empty() ? "/.cache" : "", kArrowVersion);
}

void findArrow(const std::string &program) {
  if (starts(program))
    return;
  const std::string_view earlier = environment("LD_LIBRARY_PATH");
  setenv("LD_LIBRARY_PATH", fmt::format("{}/lib{}{}", usersArrow(), earlier.empty() ? "" : ":", earlier).c_str(), 1);
  if (!starts(program))
    throw Error(fmt::format("--format parquet needs Apache Arrow's library; install it with `{}`",
                            output::commandLine({"micromamba", "create", "-p", usersArrow(), "-c", "conda-forge",
                                                 fmt::format("libparquet={}", kArrowVersion)})));
}

} // namespace

void becomeParquetWriter(const std::vector<std::string> &arguments) {
  const std::string program = partsFolder() / "memreel-parquet";
  if (kArrowVersion.empty() || access(program.c_str(), X_OK) != 0)
    throw Error("this memreel was built without Parquet, which needs Apache Arrow's library; in memreel's source, run "
                "`scripts/install-conda-tools arrow` (it uses micromamba) and then `scripts/build`");
  findArrow(program);
  std::vector<std::string> words = {program};
  words.insert(words.end(), arguments.begin(), arguments.end());
  execv(program.c_str(), pointersTo(words).data());
  throw Error(fmt::format("cannot run {}: {}; install memreel again", program, std::strerror(errno)));
}

} // namespace memreel::cli
