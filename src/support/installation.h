// Finds memreel's plugins, runtime and headers from the running program, in a build tree or an installed prefix.
#pragma once

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace memreel::support {

/// Links to the program are followed.
inline std::filesystem::path ownExecutable() { return std::filesystem::read_symlink("/proc/self/exe"); }

/// The folder that holds bin/, lib/ and include/.
inline std::filesystem::path prefixFolder() { return ownExecutable().parent_path().parent_path(); }

inline std::filesystem::path partsFolder() { return prefixFolder() / "lib" / "memreel"; }

/// Where the plugin `name` ("tracer" or "guard") for one LLVM version would be.
inline std::filesystem::path pluginPath(std::string_view name, unsigned llvmVersion) {
  return partsFolder() / (std::string(name) + "-" + std::to_string(llvmVersion) + ".so");
}

/// The LLVM versions for which the plugin `name` is present, newest first.
inline std::vector<unsigned> pluginVersions(std::string_view name) {
  const std::string prefix = std::string(name) + "-";
  std::vector<unsigned> versions;
  std::error_code ignored;
  for (const auto &entry : std::filesystem::directory_iterator(partsFolder(), ignored)) {
    const std::string file = entry.path().filename();
    if (!file.starts_with(prefix))
      continue;
    unsigned version = 0;
    const auto [rest, error] = std::from_chars(file.data() + prefix.size(), file.data() + file.size(), version);
    if (error == std::errc() && std::string_view(rest) == ".so")
      versions.push_back(version);
  }
  std::sort(versions.rbegin(), versions.rend());
  return versions;
}

} // namespace memreel::support
