#include "analysis/context_finder.h"

namespace memreel::analysis {

size_t ContextFinder::KeyHash::operator()(const Key &key) const {
  auto bits = [](const void *pointer) { return reinterpret_cast<uintptr_t>(pointer); };
  return (bits(key.site) * 0x9e3779b97f4a7c15 + bits(key.path) * 0xc2b2ae3d27d4eb4f +
          bits(key.declaration) * 0x165667b19e3779f9 + bits(key.member) * 0xd6e8feb86659fd93) >>
         32;
}

ContextFinder::ContextFinder(Contexts &contexts, const query::Filter &filter, bool withStacks, bool innermost)
    : contexts_(contexts), filter_(filter), withStacks_(withStacks), innermost_(innermost), recent_(kRecentSites) {}

void ContextFinder::load(Entry &entry, const Site *site) {
  auto known = sites_.find(site);
  if (known == sites_.end())
    known =
        sites_.emplace(site, Traits{innermost_ ? site->location : ownLine(site->location), filter_.matchesSite(*site)})
            .first;
  entry = {.last = {site, &kUnset},
           .write = site->kind == SiteKind::Write,
           .selected = known->second.selected,
           .needsPath = withStacks_ || !known->second.line};
}

const ContextFinder::Charge &ContextFinder::chargeOf(const CallPath *path) {
  if (path->id >= charges_.size())
    charges_.resize(path->id + 1);
  Charge &charge = charges_[path->id];
  if (!charge.path) {
    charge.line = ownLine(path);
    charge.path = firstPaths_.emplace(charge.line, path).first->second;
  }
  return charge;
}

uint32_t ContextFinder::find(Key key) {
  if (key.path)
    key.path = representativeOf(key.path);
  if (auto known = ids_.find(key); known != ids_.end())
    return known->second;
  const SourceLocation *line = sites_.at(key.site).line;
  if (!line)
    line = chargeOf(key.path).line;
  const uint32_t id = contexts_.add(
      {key.site, line ? line : key.site->location, withStacks_ ? key.path : nullptr, key.declaration, key.member});
  return ids_[key] = id;
}

} // namespace memreel::analysis
