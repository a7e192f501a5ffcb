#include "names/program.h"

#include <fmt/core.h>

namespace memreel::names {
namespace {

constexpr int64_t kMaxFrameBytes = int64_t{1} << 40;

/// Several modules may list one variable. Different ones overlap only if a library was opened where another had been,
/// and then nothing tells which was there when.
void settle(std::vector<StaticVariable> &list) {
  std::ranges::sort(list, {}, [](const StaticVariable &it) {
    return std::tuple(it.address, it.shape->type == nullptr, it.shape->declaration->id);
  });
  std::vector<StaticVariable> kept;
  uint64_t doubtfulUntil = 0;
  for (const StaticVariable &next : list) {
    if (!kept.empty() && kept.back().contains(next.address)) {
      const StaticVariable last = kept.back();
      const auto plain = [](const StaticVariable &it) -> auto & {
        return static_cast<const Variable *>(it.shape->declaration)->plain;
      };
      if (last.address == next.address && plain(last) == plain(next))
        continue;
      doubtfulUntil = last.address + last.size;
      kept.pop_back();
    }
    if (next.address < doubtfulUntil)
      doubtfulUntil = std::max(doubtfulUntil, next.address + next.size);
    else
      kept.push_back(next);
  }
  list = std::move(kept);
}

} // namespace

Program::Program(const Trace::Contents &contents) : contents_(contents) {
  const replay::TraceIndex &index = contents.index();
  std::unordered_map<const void *, const ModuleSymbols *> byBytes;
  for (const auto &[id, bytes] : index.modules) {
    const ModuleSymbols *&known = byBytes[bytes.get()];
    if (!known) {
      const replay::Module &module = contents.catalog().module(id);
      std::optional<format::Symbols> symbols = format::decodeSymbols(module.symbols());
      if (!symbols)
        replay::throwMalformed("symbols that cannot be decoded");
      known = &modules_.emplace_back(ModuleSymbols{std::move(*symbols), module.locations()});
    }
    modulesById_[id] = known;
  }
  types_.merge(modules_);

  for (const auto &[id, entry] : index.globals)
    if (modulesById_.contains(id))
      addGlobals(*modulesById_.at(id), entry);
  std::map<uint32_t, const replay::FunctionEntry *> functions;
  for (const auto &[id, function] : index.functions)
    functions.emplace(id, &function);
  for (const auto &[id, function] : functions)
    if (modulesById_.contains(function->definition.module))
      addFrame(*modulesById_.at(function->definition.module), *function);
  tellNamesakesApart();
}

const Shape &Program::shapeOf(const ModuleSymbols &module, const format::VariableSymbol &symbol, ObjectKind kind,
                              uint32_t process, const SourceLocation *function) {
  Shape &shape = shapes_[&symbol];
  if (!shape.declaration) {
    const std::string &name = module.strings[symbol.name];
    SourceLocation at = module.location(symbol.function, symbol.file, symbol.line);
    if (name.empty() && function)
      at = *function;
    const std::string plain =
        fmt::format("{}{}{}", at.function, at.function.empty() ? "" : "::", name.empty() ? "(unnamed)" : name);
    const std::string where = at.file.empty() ? "" : fmt::format("@{}:{}", baseName(at.file), at.line);
    Variable *&known =
        variablesByKey_[fmt::format("{} {}{}", static_cast<int>(kind), plain, name.empty() ? "" : where)];
    if (!known) {
      const Declaration declaration{static_cast<uint32_t>(variables_.size() + 1), kind, plain,
                                    at.file.empty() ? nullptr : &locations_.emplace_back(at)};
      known = &variables_.emplace_back(Variable{declaration, plain, where, name.empty()});
      owners_.emplace_back();
    }
    shape.declaration = known;
    shape.type = module.type(symbol.type);
    shape.offset = symbol.offset;
  }
  if (std::vector<uint32_t> &owners = owners_[shape.declaration->id - 1]; owners.empty() || owners.back() != process)
    owners.push_back(process);
  return shape;
}

void Program::addGlobals(const ModuleSymbols &module, const replay::GlobalsEntry &entry) {
  std::span<const uint64_t> words = entry.words;
  const auto add = [&](const std::vector<format::VariableSymbol> &symbols, ObjectKind kind,
                       std::vector<StaticVariable> &list) {
    for (size_t i = 0; i < symbols.size() && !words.empty(); ++i, words = words.subspan(1))
      if (words[0] != 0 && symbols[i].size != 0)
        list.push_back({words[0], symbols[i].size, &shapeOf(module, symbols[i], kind, entry.process)});
  };
  add(module.globals, ObjectKind::Global, ownStatics_[entry.process].globals);
  add(module.threadLocals, ObjectKind::ThreadLocal, ownStatics_[entry.process].threadLocals);
}

void Program::addFrame(const ModuleSymbols &module, const replay::FunctionEntry &function) {
  const format::FunctionDefinition &definition = function.definition;
  if (definition.index >= module.functions.size() || module.functions[definition.index].variables.empty())
    return;
  FrameLayout layout;
  layout.locations = module.locations;
  const SourceLocation *start = nullptr;
  for (const format::VariableSymbol &symbol : module.functions[definition.index].variables) {
    const auto offset =
        symbol.linked < function.constants.size() ? static_cast<int64_t>(function.constants[symbol.linked]) : INT64_MAX;
    if (offset < -kMaxFrameBytes || offset > kMaxFrameBytes || symbol.size > kMaxFrameBytes)
      replay::throwMalformed("a variable that lies outside its frame");
    if (!start && module.strings[symbol.name].empty())
      start =
          &module.locations[contents_.catalog().module(definition.module).function(definition.index).recipe.location];
    layout.low = std::min(layout.low, offset);
    if (symbol.size != 0)
      layout.slots.push_back({static_cast<uint64_t>(offset), symbol.size,
                              &shapeOf(module, symbol, ObjectKind::Stack, definition.process, start), symbol.live,
                              symbol.linked});
  }
  for (Slot &slot : layout.slots)
    slot.start -= layout.low;
  std::ranges::sort(layout.slots, {}, &Slot::start);
  Slot *furthest = nullptr;
  for (Slot &slot : layout.slots) {
    if (furthest && slot.start < layout.size)
      slot.isShared = furthest->isShared = true;
    if (slot.start + slot.size > layout.size) {
      layout.size = slot.start + slot.size;
      furthest = &slot;
    }
  }
  frameReach_ = std::max(frameReach_, layout.size - layout.low);
  frames_.emplace(definition.id, std::move(layout));
}

void Program::tellNamesakesApart() {
  std::unordered_map<std::string_view, unsigned> counts;
  for (const Variable &variable : variables_)
    ++counts[variable.plain];
  for (Variable &variable : variables_)
    if (counts[variable.plain] > 1)
      variable.name += variable.where;
}

const Statics &Program::staticsOf(uint32_t process) const {
  const std::vector<Process> &processes = contents_.index().processes;
  std::vector<uint32_t> owners;
  for (auto found = std::ranges::lower_bound(processes, process, {}, &Process::id);
       found != processes.end() && found->id == process;
       found = std::ranges::lower_bound(processes, process = found->forkedFrom, {}, &Process::id))
    if (ownStatics_.contains(process))
      owners.push_back(process);
  // Children that load nothing share their parent's.
  const std::lock_guard lock(mutex_);
  const auto [entry, isNew] = statics_.try_emplace(owners.empty() ? 0 : owners.front());
  if (isNew) {
    for (const auto list : {&Statics::globals, &Statics::threadLocals}) {
      for (const uint32_t owner : owners)
        std::ranges::copy(ownStatics_.at(owner).*list, std::back_inserter(entry->second.*list));
      settle(entry->second.*list);
    }
  }
  return entry->second;
}

const FrameLayout *Program::frameOf(uint32_t function) const {
  const auto found = frames_.find(function);
  return found == frames_.end() ? nullptr : &found->second;
}

const format::AllocationSymbol *Program::allocationAt(uint32_t function, uint32_t point, const Type *&type) const {
  const replay::FunctionEntry *entry = contents_.catalog().byId(function);
  const auto module = entry ? modulesById_.find(entry->definition.module) : modulesById_.end();
  if (module == modulesById_.end() || entry->definition.index >= module->second->functions.size())
    return nullptr;
  const auto &allocations = module->second->functions[entry->definition.index].allocations;
  const auto found = std::ranges::find(allocations, point, &format::AllocationSymbol::point);
  if (found == allocations.end())
    return nullptr;
  type = module->second->type(found->type);
  return &*found;
}

std::string_view Program::holderAt(uint32_t function, uint32_t point) const {
  const Type *type = nullptr;
  const format::AllocationSymbol *symbol = allocationAt(function, point, type);
  if (!symbol || !(symbol->flags & format::kHasHolder))
    return {};
  return modulesById_.at(contents_.catalog().byId(function)->definition.module)->strings[symbol->holder];
}

} // namespace memreel::names
