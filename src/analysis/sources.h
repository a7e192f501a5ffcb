// Unrolled and vectorised loops have several sites for one expression. This gives their contexts one id.
#pragma once

#include "analysis/analysis.h"

#include <map>
#include <tuple>

namespace memreel::analysis {

class Sources {
public:
  void extend(const Batch &batch) {
    while (sources_.size() < batch.contextCount) {
      const Context &context = (*batch.contexts)[sources_.size()];
      const Site &site = *context.site;
      const Key key{site.location,  context.line, context.path, context.declaration,
                    context.member, site.kind,    site.atomic};
      sources_.push_back({firsts_.try_emplace(key, sources_.size()).first->second, site.atomic});
    }
  }

  /// The first context that every grouping puts with this one.
  uint32_t of(uint32_t context) const { return sources_[context].first; }
  bool isAtomic(uint32_t context) const { return sources_[context].atomic; }

private:
  using Key = std::tuple<const void *, const void *, const void *, const void *, const void *, SiteKind, bool>;
  struct Source {
    uint32_t first;
    bool atomic;
  };

  std::vector<Source> sources_;
  std::map<Key, uint32_t> firsts_;
};

} // namespace memreel::analysis
