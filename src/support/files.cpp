#include "support/files.h"

#include "memreel/trace.h"

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <unistd.h>

namespace memreel::support {
namespace {

namespace fs = std::filesystem;

Error cannot(const std::string &verb, const Path &path, int error = errno) {
  return Error("cannot " + verb + " " + path.string() + ": " + std::strerror(error));
}

} // namespace

std::string readFile(const Path &path) {
  std::FILE *file = path == "-" ? stdin : std::fopen(path.c_str(), "rbe");
  if (!file)
    throw cannot("read", path);
  std::string contents;
  std::array<char, 1 << 16> buffer;
  while (!std::feof(file) && !std::ferror(file))
    contents.append(buffer.data(), std::fread(buffer.data(), 1, buffer.size(), file));
  const int error = std::ferror(file) ? errno : 0;
  std::fclose(file);
  if (error != 0)
    throw cannot("read", path, error);
  return contents;
}

bool isFile(const Path &path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

bool isSameFile(const Path &first, const Path &second) {
  std::error_code ignored;
  return fs::equivalent(first, second, ignored);
}

TemporaryFolder::TemporaryFolder() {
  const char *parent = std::getenv("TMPDIR");
  std::string pattern = fs::absolute(parent && *parent ? parent : "/tmp") / "memreel-XXXXXX";
  if (!mkdtemp(pattern.data()))
    throw cannot("create the temporary folder", pattern);
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

} // namespace memreel::support
