// Where a source file may be when it is not at the path that the debug information gives, because the project has moved
// or was compiled with -ffile-prefix-map. The plugin and the reader both check a candidate's checksum before using it.
#pragma once

#include <filesystem>
#include <set>
#include <vector>

namespace memreel::format {

/// Each ending of `path` under each of `folders` and their parents. Longer endings come first.
inline std::vector<std::filesystem::path> movedSourceCandidates(const std::filesystem::path &path,
                                                                const std::vector<std::filesystem::path> &folders) {
  std::set<std::filesystem::path, std::greater<>> roots;
  for (const std::filesystem::path &folder : folders) {
    std::error_code ignored; // a folder that cannot be resolved gives an empty path, which is the working directory
    std::filesystem::path root = std::filesystem::absolute(folder / ".", ignored).lexically_normal();
    while (roots.insert(root).second)
      root = root.parent_path();
  }
  std::vector<std::filesystem::path> candidates;
  const std::filesystem::path whole = path.lexically_normal().relative_path();
  for (auto first = whole.begin(); first != whole.end(); ++first) {
    std::filesystem::path ending;
    for (auto part = first; part != whole.end(); ++part)
      ending /= *part;
    for (const std::filesystem::path &root : roots)
      candidates.push_back(root / ending);
  }
  return candidates;
}

} // namespace memreel::format
