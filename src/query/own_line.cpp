#include "query/own_line.h"

#include "format/symbols.h"

namespace memreel::query {

bool isInSystemHeader(const SourceLocation &location) {
  std::string path(location.file);
  // Clang moves what a header's path has in common with the working directory into `directory`.
  if (!path.empty() && !path.starts_with('/'))
    path = std::string(location.directory) + (location.directory.ends_with('/') ? "" : "/") + path;
  return format::isInstalledFile(path);
}

const SourceLocation *ownLine(const SourceLocation *location) {
  while (location && isInSystemHeader(*location))
    location = location->inlinedAt;
  return location;
}

const SourceLocation *ownLine(const CallPath *path) {
  for (; path; path = path->caller)
    if (const SourceLocation *line = ownLine(path->call))
      return line;
  return nullptr;
}

} // namespace memreel::query
