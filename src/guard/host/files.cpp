#include "guard/host/files.h"

#include "guard/host/errors.h"

#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <unistd.h>

namespace memreel::guard {
namespace {

namespace fs = std::filesystem;

Failure cannot(std::string_view verb, const Path &path, int error = errno) {
  return Failure(fmt::format("cannot {} {}: {}", verb, path.string(), std::strerror(error)));
}

bool writeAndClose(std::FILE *file, std::string_view contents) {
  if (!file)
    return false;
  const bool written = std::fwrite(contents.data(), 1, contents.size(), file) == contents.size();
  return (file == stdout ? std::fflush(file) : std::fclose(file)) == 0 && written;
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

void writeFile(const Path &path, std::string_view contents) {
  std::error_code ignored;
  const fs::file_status existing = fs::symlink_status(path, ignored);
  // Renaming would replace a device, a pipe or a link instead of writing to it.
  if (path == "-" || (fs::exists(existing) && !fs::is_regular_file(existing))) {
    if (!writeAndClose(path == "-" ? stdout : std::fopen(path.c_str(), "wbe"), contents))
      throw cannot("write", path);
    return;
  }
  const Path partial = path.parent_path() / fmt::format(".memreel-guard-{}", getpid());
  if (!writeAndClose(std::fopen(partial.c_str(), "wbxe"), contents) || std::rename(partial.c_str(), path.c_str())) {
    const int error = errno;
    fs::remove(partial, ignored);
    throw cannot("write", path, error);
  }
}

bool isFile(const Path &path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

bool isSameFile(const Path &first, const Path &second) {
  std::error_code ignored;
  return fs::equivalent(first, second, ignored);
}

Path ownExecutable() { return fs::read_symlink("/proc/self/exe"); }

Path partPath(const std::string &name) {
  return ownExecutable().parent_path().parent_path() / MEMREEL_PARTS_DIR / name;
}

Scratch::Scratch() {
  const char *parent = std::getenv("TMPDIR");
  std::string pattern = fs::absolute(parent && *parent ? parent : "/tmp") / "memreel-guard-XXXXXX";
  if (!mkdtemp(pattern.data()))
    throw cannot("create the temporary folder", pattern);
  path_ = pattern;
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

} // namespace memreel::guard
