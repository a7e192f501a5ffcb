// All that an analysis may group accesses by, under one dense id, so that counting is indexing a vector.
#pragma once

#include "names/objects.h"
#include "query/own_line.h"

#include <array>

namespace memreel::analysis {

struct Context {
  const Site *site = nullptr;
  /// The line that is charged: the site's own or, for one in a system header, the nearest caller that is not.
  const SourceLocation *line = nullptr;
  const CallPath *path = nullptr;                  // only with Needs::stacks
  const names::Declaration *declaration = nullptr; // only with Needs::objects, and if it is known
  const names::Member *member = nullptr;           // likewise
};

/// Ids count from zero. While the replay adds to it, an analysis may read those below Batch::contextCount.
class Contexts {
public:
  const Context &operator[](uint32_t id) const { return (*pages_[id / kPageSize])[id % kPageSize]; }
  /// Not while the replay runs.
  uint32_t size() const { return size_; }
  /// Throws Error if there are too many.
  uint32_t add(const Context &context);

private:
  static constexpr uint32_t kPageSize = 4096;
  static constexpr uint32_t kPages = 4096;
  using Page = std::array<Context, kPageSize>;

  std::vector<std::unique_ptr<Page>> pages_{kPages};
  uint32_t size_ = 0;
};

using query::isInSystemHeader;
using query::ownLine;

/// Innermost first, with one entry for each inlined call too. Either may be null.
std::vector<const SourceLocation *> framesOf(const SourceLocation *innermost, const CallPath *path);

} // namespace memreel::analysis
