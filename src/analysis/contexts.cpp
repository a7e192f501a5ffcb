#include "analysis/contexts.h"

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
