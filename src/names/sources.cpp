#include "names/sources.h"

#include <filesystem>
#include <fstream>
#include <sstream>
#include <xxhash.h>

namespace memreel::names {
namespace {

constexpr uint64_t kMaxSourceBytes = 256U << 20;

/// The path comes from the trace, so it may name a pipe or a device.
std::optional<std::string> contentsOf(const std::filesystem::path &path) {
  std::error_code error;
  const uint64_t size = std::filesystem::file_size(path, error);
  if (error || size == 0 || size > kMaxSourceBytes)
    return std::nullopt;
  std::string text(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(text.data(), static_cast<std::streamsize>(size)))
    return std::nullopt;
  return text;
}

} // namespace

std::vector<std::string> Sources::read(const SourceLocation &location) const {
  uint64_t sum = 0;
  for (const ModuleSymbols &module : program_.modules())
    for (const format::SourceFile &file : module.files)
      if (file.sum != 0 && module.strings[file.name] == location.file &&
          module.strings[file.directory] == location.directory)
        if (const uint64_t other = std::exchange(sum, file.sum); other != 0 && other != file.sum)
          return {};
  std::vector<std::string> lines;
  // A project that has moved is still found from its new folder.
  for (const std::string_view folder : {location.directory, std::string_view(".")}) {
    const auto text =
        sum != 0 && lines.empty() ? contentsOf(std::filesystem::path(folder) / location.file) : std::nullopt;
    if (!text || XXH3_64bits(text->data(), text->size()) != sum)
      continue;
    std::istringstream stream(*text);
    for (std::string line; std::getline(stream, line);)
      lines.push_back(line.substr(0, line.size() - line.ends_with('\r')));
  }
  return lines;
}

std::optional<std::string> Sources::line(const SourceLocation &location) {
  const std::lock_guard lock(mutex_);
  const auto [file, isNew] = files_.try_emplace({std::string(location.directory), std::string(location.file)});
  if (isNew)
    file->second = read(location);
  if (location.line == 0 || location.line > file->second.size())
    return std::nullopt;
  return file->second[location.line - 1];
}

} // namespace memreel::names
