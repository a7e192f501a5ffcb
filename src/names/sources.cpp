#include "names/sources.h"

#include "format/source_paths.h"

#include <fmt/core.h>
#include <fstream>
#include <xxhash.h>

namespace memreel::names {
namespace {

using Path = std::filesystem::path;

constexpr uint64_t kMaxSourceBytes = 256U << 20;
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

/// The path comes from the trace, so it may name a pipe or a device.
std::optional<std::string> contentsOf(const Path &path) {
  std::error_code error;
  const uint64_t size = std::filesystem::file_size(path, error);
  if (error || size == 0 || size > kMaxSourceBytes)
    return std::nullopt;
  std::string text(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(text.data(), static_cast<std::streamsize>(size)))
    return std::nullopt;
  return text;
}

/// Numbered as the compiler does: a line ends with LF, CR LF or CR.
std::vector<std::string> linesOf(std::string_view text) {
  text.remove_prefix(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
  std::vector<std::string> lines;
  while (!text.empty()) {
    text.remove_prefix(lines.emplace_back(text.substr(0, text.find_first_of("\r\n"))).size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<size_t>(text.size(), 1));
  }
  return lines;
}

/// The checksums that the modules have for a file: several if it was edited between their compilations.
std::set<uint64_t> checksumsOf(const Program &program, const SourceLocation &location) {
  std::set<uint64_t> sums;
  for (const ModuleSymbols &module : program.modules())
    for (const format::SourceFile &file : module.files)
      if (file.sum != 0 && module.strings[file.name] == location.file &&
          module.strings[file.directory] == location.directory)
        sums.insert(file.sum);
  return sums;
}

std::vector<Path> candidatesFor(const Path &path, const SourceSearch &search) {
  std::vector<Path> candidates;
  for (const SourceSearch::Replacement &replacement : search.replacements)
    if (const Path rest = path.lexically_normal().lexically_relative(Path(replacement.from).lexically_normal());
        !rest.empty() && *rest.begin() != "..")
      candidates.push_back(replacement.to / rest);
  candidates.push_back(path);
  std::ranges::move(format::movedSourceCandidates(path, {search.folders.begin(), search.folders.end()}),
                    std::back_inserter(candidates));
  return candidates;
}

} // namespace

std::vector<std::string> SourceFiles::read(const SourceLocation &location) const {
  const Path path = Path(location.directory) / location.file;
  const auto missing = [&](std::string_view reason) {
    search_.onMissing(fmt::format("the source of {} is not shown: {}", path.lexically_normal().string(), reason));
    return std::vector<std::string>();
  };
  const std::set<uint64_t> sums = checksumsOf(program_, location);
  if (sums.empty())
    return missing("it could not be read while it was compiled, so the trace has no checksum to recognise it by");
  if (sums.size() > 1)
    return missing("parts of the program were compiled from different versions of it; rebuild and record again");
  std::optional<Path> changed;
  for (const Path &candidate : candidatesFor(path, search_)) {
    const std::optional<std::string> text = contentsOf(candidate);
    if (text && sums.contains(XXH3_64bits(text->data(), text->size())))
      return linesOf(*text);
    if (text && !changed)
      changed = candidate;
  }
  return missing(fmt::format("{}; if the compiled version is in another folder, give --source-map OLD=NEW",
                             !changed           ? "there is no such file"
                             : *changed == path ? "it has changed since it was compiled"
                                                : changed->string() + " is not the file that was compiled"));
}

std::optional<std::string> SourceFiles::line(const SourceLocation &location) {
  const std::lock_guard lock(mutex_);
  const auto [file, isNew] = files_.try_emplace({std::string(location.directory), std::string(location.file)});
  if (isNew && !location.file.empty())
    file->second = read(location);
  if (location.line == 0 || location.line > file->second.size())
    return std::nullopt;
  return file->second[location.line - 1];
}

} // namespace memreel::names
