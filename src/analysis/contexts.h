// All that an analysis may group accesses by, under one dense id, so that counting is indexing a vector.
#pragma once

#include "names/objects.h"
#include "query/own_line.h"

#include <array>
#include <mutex>
#include <tsl/robin_map.h>

namespace memreel::analysis {

struct Context {
  const Site *site = nullptr;
  /// The line that is charged: the site's own or, for one in a system header, the nearest caller that is not.
  const SourceLocation *line = nullptr;
  const CallPath *path = nullptr; // only with Needs::stacks
  // These three need Needs::objects, and are null if they are not known. Needs::blocks gives the declarations of
  // blocks.
  const names::Declaration *declaration = nullptr;
  const names::Member *member = nullptr;
  const names::Type *outer = nullptr; // the struct that the object is, or is an array of

  bool operator==(const Context &) const = default;
};

struct ContextHash {
  size_t operator()(const Context &context) const;
};

/// Ids count from zero. While a run adds to it, an observer may read those below Batch::contextCount.
class Contexts {
public:
  const Context &operator[](uint32_t id) const { return (*pages_[id / kPageSize])[id % kPageSize]; }
  /// Not while a run adds to it.
  uint32_t size() const { return ids_.size(); }
  /// Adds it if it is new. Any thread may call this. Throws Error if there are too many.
  uint32_t idOf(const Context &context);

private:
  static constexpr uint32_t kPageSize = 4096;
  static constexpr uint32_t kPages = 4096;
  using Page = std::array<Context, kPageSize>;

  std::vector<std::unique_ptr<Page>> pages_{kPages};
  std::mutex mutex_;
  tsl::robin_map<Context, uint32_t, ContextHash> ids_;
};

using query::isInSystemHeader;
using query::ownLine;

/// Innermost first, with one entry for each inlined call too. Either argument may be null.
std::vector<const SourceLocation *> framesOf(const SourceLocation *innermost, const CallPath *path);

} // namespace memreel::analysis
