#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace memreel::guard {

using Path = std::filesystem::path;

// "-" is standard input.
std::string readFile(const Path &path);
// Readers see the old contents or the new, never a part. "-" is standard output.
void writeFile(const Path &path, std::string_view contents);
bool isFile(const Path &path);
bool isSameFile(const Path &first, const Path &second);

Path ownExecutable();
// A plugin or helper of memreel's, which need not exist.
Path partPath(const std::string &name);

// A private temporary folder that goes with this object.
class Scratch {
public:
  Scratch();
  ~Scratch();
  Scratch(const Scratch &) = delete;
  Scratch &operator=(const Scratch &) = delete;

  const Path &path() const { return path_; }
  Path operator/(const std::string &name) const { return path_ / name; }

private:
  Path path_;
};

} // namespace memreel::guard
