#include "support/programs.h"

#include <algorithm>
#include <map>
#include <unistd.h>

namespace memreel::support {
namespace {

namespace fs = std::filesystem;

std::vector<Path> pathFolders() {
  const char *variable = std::getenv("PATH");
  const std::string lines = replaceAll(variable ? variable : "/usr/bin:/bin", ":", "\n");
  std::vector<Path> folders;
  for (const std::string_view folder : splitLines(lines))
    folders.emplace_back(folder.empty() ? "." : folder);
  return folders;
}

} // namespace

bool isProgram(const Path &path) { return isFile(path) && access(path.c_str(), X_OK) == 0; }

std::vector<Path> findPrograms(const std::string &command) {
  std::vector<Path> programs;
  for (const Path &folder : contains(command, "/") ? std::vector<Path>{""} : pathFolders())
    if (isProgram(folder / command))
      programs.push_back(folder / command);
  return programs;
}

std::optional<Path> findProgram(const std::string &command) {
  const std::vector<Path> programs = findPrograms(command);
  return programs.empty() ? std::nullopt : std::optional(programs.front());
}

Words findAllVersions(const std::string &tool) {
  std::map<int, std::string, std::greater<>> byVersion;
  for (const Path &folder : pathFolders()) {
    std::error_code ignored;
    for (const fs::directory_entry &entry : fs::directory_iterator(folder, ignored)) {
      const std::string name = entry.path().filename();
      const int version = name.starts_with(tool) ? leadingNumber(after(name, tool + "-")) : 0;
      if (name == (version == 0 ? tool : tool + "-" + std::to_string(version)) && isProgram(entry))
        byVersion.emplace(version, name);
    }
  }
  Words names;
  for (const auto &[version, name] : byVersion)
    names.push_back(name);
  return names;
}

Words findDistinctVersions(const std::string &tool) {
  Words distinct;
  std::vector<Path> files;
  for (const std::string &name : findAllVersions(tool)) {
    // Wrappers such as ccache are one file under many names, so a file counts only if it is named like the tool.
    const Path file = fs::canonical(findProgram(name).value_or(name));
    if (!file.filename().native().starts_with(tool) || std::ranges::count(files, file) == 0)
      distinct.push_back(name);
    files.push_back(file);
  }
  return distinct;
}

} // namespace memreel::support
