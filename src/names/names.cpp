#include "names/names.h"

#include "names/paths.h"
#include "names/search.h"
#include "names/within.h"

namespace memreel::names {

Names::Names(const Trace &trace, SourceSearch sources) : parts_(std::make_unique<Parts>(trace, std::move(sources))) {}
Names::~Names() = default;

const Trace &Names::trace() const { return parts_->trace; }

scan::Timeline &Names::timeline() const { return parts_->timeline; }
scan::HeapTimeline &Names::heap() const { return parts_->heap(); }

bool Names::hasDebugInfo() const {
  return std::ranges::any_of(parts_->program().modules(),
                             [](const ModuleSymbols &module) { return !module.files.empty(); });
}

Place Names::describe(uint32_t process, uint64_t address, uint64_t size, std::optional<Position> at) const {
  const When when(parts_->timeline, at);
  if (const std::optional<Object> object = findObject(*parts_, process, address, when, when))
    return placeIn(*object, address, size, parts_->program().types());
  return {process, address, size, {}, nullptr, 0, 0, std::nullopt};
}

Place describeWithin(const Names &names, const Object &object, uint64_t address, uint64_t size) {
  return placeIn(object, address, size, names.parts().program().types());
}

const Type &arrayOf(const Names &names, const Type &element, uint64_t count) {
  return names.parts().program().types().arrayOf(element, count);
}

void Names::forEachDeclaration(const std::function<void(const Declaration &)> &visit) const {
  for (const Variable &variable : parts_->program().variables())
    visit(variable);
  listSites(*parts_);
  for (const Declaration *site : parts_->sites().declarations())
    visit(*site);
}

std::optional<std::string> Names::sourceLine(const SourceLocation &location) const {
  return parts_->decoded().sources.line(location);
}

} // namespace memreel::names
