// A folder that lasts as long as a test.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

namespace memreel::test {

class Scratch {
public:
  Scratch() : folder_(std::filesystem::temp_directory_path() / "memreel-test-XXXXXX") {
    if (!mkdtemp(folder_.data()))
      throw std::runtime_error("cannot make " + folder_);
  }
  Scratch(const Scratch &) = delete;
  Scratch &operator=(const Scratch &) = delete;
  ~Scratch() { std::filesystem::remove_all(folder_); }

  const std::string &folder() const { return folder_; }
  std::string path(const std::string &name = "trace.reel") const { return folder_ + '/' + name; }

private:
  std::string folder_;
};

inline std::string readFile(const std::string &path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

inline void writeFile(const std::string &path, const std::string &bytes) {
  std::filesystem::remove(path); // some file systems flush a file that is truncated and written again
  std::ofstream(path, std::ios::binary) << bytes;
}

} // namespace memreel::test
