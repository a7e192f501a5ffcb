// Reading whole files, and temporary folders. To write a file, see output_file.h.
#pragma once

#include <filesystem>
#include <string>

namespace memreel::support {

using Path = std::filesystem::path;

/// "-" is standard input. Throws Error.
std::string readFile(const Path &path);
bool isFile(const Path &path);
bool isSameFile(const Path &first, const Path &second);

/// A private folder under $TMPDIR, which is removed with this object.
class TemporaryFolder {
public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder &) = delete;
  TemporaryFolder &operator=(const TemporaryFolder &) = delete;

  const Path &path() const { return path_; }
  Path operator/(const std::string &name) const { return path_ / name; }

private:
  Path path_;
};

} // namespace memreel::support
