// Arrow's libraries bring their own C++ library, so only a program of its own is linked with them.
#include "export/formats.h"
#include "output/text.h"
#include "support/installation.h"
#include "support/subprocess.h"

#include <fmt/core.h>
#include <unistd.h>

namespace memreel::cli {
namespace {

#ifdef MEMREEL_ARROW_VERSION
constexpr std::string_view kArrowVersion = MEMREEL_ARROW_VERSION;
#else
constexpr std::string_view kArrowVersion;
#endif

/// Whether it finds its libraries.
bool starts(const std::string &program) { return support::run({program, "--help"}, {.ownGroup = false}).succeeded(); }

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
  const std::string program = support::partsFolder() / "memreel-parquet";
  if (kArrowVersion.empty() || access(program.c_str(), X_OK) != 0)
    throw Error("this memreel was built without Parquet, which needs Apache Arrow's library; in memreel's source, run "
                "`scripts/install-conda-tools arrow` (it uses micromamba) and then `scripts/build`");
  findArrow(program);
  std::vector<std::string> words = {program};
  words.insert(words.end(), arguments.begin(), arguments.end());
  support::execute(words, "install memreel again");
}

} // namespace memreel::cli
