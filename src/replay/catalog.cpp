#include "replay/catalog.h"

#include <set>
#include <unordered_set>

namespace memreel::replay {
namespace {

uint64_t indexKey(uint32_t module, uint32_t index) { return uint64_t{module} << 32 | index; }

} // namespace

Catalog::Catalog(const TraceIndex &index) : index_(index) {
  for (const Process &process : index.processes)
    processes_[process.id].forkedFrom = process.forkedFrom;
  for (const auto &[id, entry] : index.functions) {
    const format::FunctionDefinition &function = entry.definition;
    ProcessFunctions &tables = processes_[function.process];
    tables.byIndex.emplace(indexKey(function.module, function.index), &entry);
    if (function.token != 0)
      tables.byToken.emplace(function.token, &entry);
  }
  for (const format::TokenDefinition &token : index.tokens)
    if (const FunctionEntry *entry = byId(token.function))
      processes_[token.process].byToken.emplace(token.token, entry);
}

const FunctionEntry *Catalog::byId(uint32_t id) const {
  const auto found = index_.functions.find(id);
  return found == index_.functions.end() ? nullptr : &found->second;
}

const FunctionEntry *Catalog::inherited(uint32_t process, Table ProcessFunctions::*table, uint64_t key) const {
  for (auto tables = processes_.find(process); tables != processes_.end();) {
    const Table &functions = tables->second.*table;
    if (const auto found = functions.find(key); found != functions.end())
      return found->second;
    tables = tables->second.forkedFrom < tables->first ? processes_.find(tables->second.forkedFrom) : processes_.end();
  }
  return nullptr;
}

const FunctionEntry *Catalog::byToken(uint32_t process, uint64_t token) const {
  return inherited(process, &ProcessFunctions::byToken, token);
}

const FunctionEntry *Catalog::byIndex(uint32_t process, uint32_t module, uint32_t index) const {
  return inherited(process, &ProcessFunctions::byIndex, indexKey(module, index));
}

const Module &Catalog::module(uint32_t id) const {
  const auto encoded = index_.modules.find(id);
  if (encoded == index_.modules.end())
    throwMalformed("a function without its module");
  const std::lock_guard lock(mutex_);
  std::unique_ptr<Module> &module = modules_[encoded->second.get()];
  if (!module)
    module = std::make_unique<Module>(*encoded->second, siteCount_);
  return *module;
}

const SourceLocation *Catalog::locate(uint32_t function, uint32_t point) const {
  const FunctionEntry *entry = byId(function);
  // A module that damage has cost is among the trace's gaps.
  if (!entry || !index_.modules.contains(entry->definition.module))
    return nullptr;
  const Module &home = module(entry->definition.module);
  const auto &points = home.function(entry->definition.index).recipe.points;
  return point < points.size() ? &home.location(points[point].location) : nullptr;
}

std::vector<UntracedCode> Catalog::untracedCode() const {
  std::vector<UntracedCode> list;
  std::unordered_set<const void *> seen;
  for (const auto &[id, encoded] : index_.modules)
    if (seen.insert(encoded.get()).second)
      module(id).listUntraced(list);
  // Unrolling and inlining repeat a place.
  std::set<std::tuple<std::string_view, std::string_view, std::string_view, uint32_t>> listed;
  std::erase_if(list, [&](const UntracedCode &code) {
    return !listed.emplace(code.reason, code.location->function, code.location->file, code.location->line).second;
  });
  return list;
}

} // namespace memreel::replay
