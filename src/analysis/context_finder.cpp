#include "analysis/context_finder.h"

namespace memreel::analysis {
namespace {

/// The struct that a type is, or is an array of.
const names::Type *outerOf(const names::Type *type) {
  while (type && type->kind == names::TypeKind::Array)
    type = type->element;
  return type && type->kind == names::TypeKind::Struct && type->size != 0 ? type : nullptr;
}

} // namespace

void ContextFinder::grow(uint32_t site) {
  entries_.resize(site + site / 2 + 1);
  plainRests_.resize(entries_.size());
  entryCount_ = entries_.size();
}

void ContextFinder::load(Entry &entry, const Site &site) {
  // A streaming store is given no size, so that the feeder looks at each.
  entry.rest = {0, static_cast<uint16_t>(site.streaming ? 0 : site.size), site.kind != SiteKind::Read,
                filter_.matchesSite(site)};
  entry.ownLine = innermost_ ? site.location : ownLine(site.location);
  entry.needsPath = withStacks_ || !entry.ownLine;
  entry.isPlain = !entry.needsPath && entry.rest.size != 0;
  entry.isLoaded = true;
}

const ContextFinder::Charge &ContextFinder::chargeOf(const CallPath &path) {
  if (path.id >= charges_.size())
    charges_.resize(path.id + 1);
  Charge &charge = charges_[path.id];
  if (!charge.path) {
    charge.line = ownLine(&path);
    charge.path = firstPaths_.emplace(charge.line, &path).first->second;
  }
  return charge;
}

void ContextFinder::update(Entry &entry, const Site &site) {
  const SourceLocation *line = entry.ownLine ? entry.ownLine : chargeOf(*entry.path).line;
  entry.outer = outerOf(entry.type);
  entry.isRecordOuter = entry.member && entry.member->record == entry.outer;
  const Context context{
      &site,      line ? line : site.location, withStacks_ ? entry.path : nullptr, entry.declaration, entry.member,
      entry.outer};
  auto known = ids_.find(context);
  if (known == ids_.end()) [[unlikely]] {
    known = ids_.emplace(context, contexts_.idOf(context)).first;
    contextCount_ = std::max(contextCount_, known->second + 1);
  }
  entry.rest.context = known->second;
  if (entry.isPlain)
    plainRests_[&entry - entries_.data()] = entry.rest;
}

} // namespace memreel::analysis
