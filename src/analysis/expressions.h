// Unrolled and vectorised loops have several sites for one expression. This gives their contexts one id.
#pragma once

#include "analysis/analysis.h"

#include <map>
#include <tuple>

namespace memreel::analysis {

class Expressions {
public:
  /// Takes in the contexts that are new in the batch.
  void extend(const Batch &batch) {
    while (ids_.size() < batch.contextCount) {
      const Context &context = (*batch.contexts)[ids_.size()];
      const Site &site = *context.site;
      const Key key{site.location,  context.line, context.path, context.declaration,
                    context.member, site.kind,    site.atomic};
      ids_.push_back(firsts_.try_emplace(key, ids_.size()).first->second);
    }
  }

  /// The id of the first context that every grouping puts with this one.
  uint32_t of(uint32_t context) const { return ids_[context]; }

private:
  using Key = std::tuple<const void *, const void *, const void *, const void *, const void *, SiteKind, bool>;

  std::vector<uint32_t> ids_;
  std::map<Key, uint32_t> firsts_;
};

} // namespace memreel::analysis
