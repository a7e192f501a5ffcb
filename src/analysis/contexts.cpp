#include "analysis/contexts.h"

#include "format/symbols.h"

namespace memreel::analysis {

uint32_t Contexts::add(const Context &context) {
  if (size_ == kPages * kPageSize)
    throw Error("the trace has over 16 million combinations of code, callers and data; group by line or function, "
                "or narrow it with --from and --to");
  std::unique_ptr<Page> &page = pages_[size_ / kPageSize];
  if (!page)
    page = std::make_unique<Page>();
  (*page)[size_ % kPageSize] = context;
  return size_++;
}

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

std::vector<const SourceLocation *> framesOf(const SourceLocation *innermost, const CallPath *path) {
  std::vector<const SourceLocation *> frames;
  auto add = [&](const SourceLocation *location) {
    for (; location; location = location->inlinedAt)
      frames.push_back(location);
  };
  add(innermost);
  for (; path; path = path->caller)
    add(path->call);
  return frames;
}

} // namespace memreel::analysis
