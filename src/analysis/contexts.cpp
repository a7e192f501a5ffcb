#include "analysis/contexts.h"

#include "support/hash.h"

namespace memreel::analysis {

size_t ContextHash::operator()(const Context &context) const {
  uint64_t hash = 0;
  for (const void *part :
       std::array<const void *, 5>{context.site, context.line, context.path, context.declaration, context.member})
    hash = (hash + reinterpret_cast<uintptr_t>(part)) * support::kHashMultiplier;
  return hash >> 32;
}

uint32_t Contexts::idOf(const Context &context) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = ids_.find(context); known != ids_.end())
    return known->second;
  const uint32_t id = ids_.size();
  if (id == kPages * kPageSize)
    throw Error("the trace has over 16 million combinations of code, callers and data; group by line or function, "
                "or narrow it with --from and --to");
  std::unique_ptr<Page> &page = pages_[id / kPageSize];
  if (!page)
    page = std::make_unique<Page>();
  (*page)[id % kPageSize] = context;
  return ids_[context] = id;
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
