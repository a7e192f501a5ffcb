#include "debugger/execution/debug_symbols.h"

#include "names/parts.h"

#include <algorithm>
#include <fmt/core.h>

namespace memreel::debugger {
namespace {

const std::string &plainName(const names::StaticVariable &variable) {
  return static_cast<const names::Variable *>(variable.shape->declaration)->plain;
}

/// How well a global fits a name that is used at `from`: zero if not at all, and more for the more closely nested.
size_t closeness(const names::StaticVariable &variable, std::string_view name, const SourceLocation *from) {
  const std::string_view plain = plainName(variable);
  if (!plain.ends_with(name))
    return 0;
  const std::string_view scope = plain.substr(0, plain.size() - name.size());
  if (!scope.empty() && !(from && scope.ends_with("::") && (std::string(from->function) + "::").starts_with(scope)))
    return 0;
  const SourceLocation *declared = variable.shape->declaration->location;
  return 1 + 2 * scope.size() + (from && declared && declared->file == from->file);
}

bool isSound(const format::ModuleDebugInfo &debug, const names::ModuleSymbols &symbols) {
  const auto isType = [&](uint32_t type) { return type - 1 < symbols.types.size(); };
  bool sound = debug.literals.size() == debug.functions.size();
  for (const std::vector<format::LinkedContents> &literals : debug.literals)
    for (const format::LinkedContents &literal : literals)
      sound &= literal.contents < debug.contents.size();
  for (const format::TypeAlias &alias : debug.aliases)
    sound &= alias.name < symbols.strings.size() && isType(alias.type);
  for (const format::TypeDetail &detail : debug.details) {
    sound &= isType(detail.type);
    for (const uint32_t parameter : detail.parameters)
      sound &= parameter <= symbols.types.size();
    for (const format::EnumVariant &variant : detail.variants)
      sound &= variant.name < symbols.strings.size() && variant.type <= symbols.types.size();
  }
  return sound;
}

} // namespace

const names::Type *TypeDetail::parameter(size_t index) const {
  const names::Type *type = index < detail->parameters.size() ? symbols->type(detail->parameters[index]) : nullptr;
  return type && type->size != 0 ? type : nullptr;
}

DebugSymbols::DebugSymbols(const names::Names &names) : names_(names), program_(names.parts().program()) {
  // The program has the symbols of equal modules once, in the order of their first ids.
  for (const auto &[id, bytes] : trace().contents().index().modules)
    if (symbolsByModule_.size() < program_.modules().size())
      symbolsByModule_.try_emplace(&trace().contents().catalog().module(id),
                                   &program_.modules()[symbolsByModule_.size()]);
}

void DebugSymbols::requireDebugInfo() {
  if (trace().recording().formatVersion < 2)
    throw Error("this trace is of format 1, which has no statements and no variables in registers; rebuild the program "
                "and record it again");
  if (!names_.hasDebugInfo())
    throw Error("the program was built without debug information; rebuild it with -g and record it again");
}

const DebugSymbols::ModuleInfo &DebugSymbols::moduleInfo(uint32_t id) {
  const replay::Module &module = trace().contents().catalog().module(id);
  if (const auto known = modules_.find(&module); known != modules_.end())
    return known->second;
  const names::ModuleSymbols *symbols = symbolsByModule_[&module];
  std::optional<format::ModuleDebugInfo> debug = format::decodeDebugInfo(module.symbols());
  if (!debug || !symbols || !isSound(*debug, *symbols))
    replay::throwMalformed("debug information that cannot be decoded");
  return modules_.emplace(&module, ModuleInfo{&module, symbols, std::move(*debug)}).first->second;
}

const FunctionInfo *DebugSymbols::function(uint32_t id) {
  std::unique_ptr<FunctionInfo> &known = functions_[id];
  const replay::FunctionEntry *entry = known ? nullptr : trace().contents().catalog().byId(id);
  if (entry) {
    const ModuleInfo &info = moduleInfo(entry->definition.module);
    const uint32_t index = entry->definition.index;
    known = std::make_unique<FunctionInfo>(*entry, *info.module, *info.symbols,
                                           index < info.debug.functions.size() ? std::span(info.debug.functions[index])
                                                                               : std::span<const uint8_t>());
  }
  return known.get();
}

std::vector<const FunctionInfo *> DebugSymbols::functions() {
  std::vector<const FunctionInfo *> all;
  for (const auto &[id, entry] : trace().contents().index().functions)
    all.push_back(function(id));
  std::ranges::sort(all, {}, &FunctionInfo::id);
  return all;
}

void DebugSymbols::forEachLocation(const std::function<void(const SourceLocation &)> &visit) const {
  for (const names::ModuleSymbols &module : program_.modules())
    std::ranges::for_each(module.locations, visit);
}

void DebugSymbols::indexTypes() {
  if (std::exchange(hasIndexedTypes_, true))
    return;
  std::set<const ModuleInfo *> seen;
  for (const auto &[id, bytes] : trace().contents().index().modules) {
    const ModuleInfo &info = moduleInfo(id);
    if (!seen.insert(&info).second)
      continue;
    const names::ModuleSymbols &symbols = *info.symbols;
    for (const names::Type *type : symbols.merged) {
      types_.insert({type->name, {type, &symbols}});
      for (const names::Enumerator &enumerator : type->enumerators)
        enumerators_.insert({enumerator.name, {type, enumerator.value}});
    }
    for (const format::TypeAlias &alias : info.debug.aliases)
      types_.insert({symbols.strings[alias.name], {symbols.type(alias.type), &symbols}});
    for (const format::TypeDetail &detail : info.debug.details)
      details_.insert({symbols.type(detail.type), {&detail, &symbols}});
  }
}

const names::Type *DebugSymbols::findType(std::string_view name, const FunctionInfo *near) {
  indexTypes();
  const auto [first, end] = types_.equal_range(name);
  const auto best = std::ranges::max_element(first, end, {}, [&](const auto &entry) {
    return std::pair(entry.second.first->size != 0, near && entry.second.second == &near->symbols);
  });
  return best == end ? nullptr : best->second.first;
}

std::optional<std::pair<const names::Type *, int64_t>> DebugSymbols::findEnumerator(std::string_view name) {
  indexTypes();
  // Enumerators are listed without the namespaces and classes of their type.
  for (std::string_view rest = name;; rest.remove_prefix(rest.find("::") + 2)) {
    const auto found = enumerators_.find(rest);
    const std::string_view scope = name.substr(0, name.size() - rest.size());
    if (found != enumerators_.end() && (found->second.first->name + "::").starts_with(scope))
      return found->second;
    if (rest.find("::") == std::string_view::npos)
      return std::nullopt;
  }
}

std::optional<TypeDetail> DebugSymbols::detailOf(const names::Type &type) {
  indexTypes();
  const auto found = details_.find(&type);
  return found == details_.end() ? std::nullopt : std::optional(found->second);
}

const names::Type &DebugSymbols::pointerTo(const names::Type *element) {
  const auto [entry, isNew] = pointers_.try_emplace(element);
  names::Type &type = entry->second;
  if (isNew) {
    type.kind = names::TypeKind::Pointer;
    type.name = element ? element->name : "void";
    type.name += type.name.ends_with('*') ? "*" : " *";
    type.size = type.alignment = sizeof(uint64_t);
    type.element = element;
  }
  return type;
}

const names::Type &DebugSymbols::arrayOf(const names::Type &element, uint64_t count) const {
  return program_.types().arrayOf(element, count);
}

std::vector<const names::StaticVariable *> DebugSymbols::findGlobal(uint32_t process, std::string_view name,
                                                                    const SourceLocation *from) {
  std::vector<const names::StaticVariable *> parts;
  size_t best = 1;
  for (const names::StaticVariable &variable : program_.staticsOf(process).globals) {
    const size_t fit = closeness(variable, name, from);
    if (fit > best)
      parts.clear();
    if (fit >= best)
      parts.push_back(&variable);
    best = std::max(best, fit);
  }
  const auto isAnother = [&](const names::StaticVariable *part) {
    return part->shape->declaration != parts[0]->shape->declaration;
  };
  if (const auto other = std::ranges::find_if(parts, isAnother); other != parts.end())
    throw Error(fmt::format("'{}' names several variables; choose one, such as {} or {}", name,
                            parts[0]->shape->declaration->name, (*other)->shape->declaration->name));
  return parts;
}

const names::StaticVariable *DebugSymbols::globalAt(uint32_t process, uint64_t address) const {
  return names::Statics::find(program_.staticsOf(process).globals, address);
}

std::set<std::string> DebugSymbols::globalNames(uint32_t process) const {
  std::set<std::string> all;
  for (const names::StaticVariable &variable : program_.staticsOf(process).globals)
    all.insert(plainName(variable));
  return all;
}

const DebugSymbols::Image &DebugSymbols::imageOf(uint32_t process) {
  const auto [entry, isNew] = images_.try_emplace(process);
  Image &image = entry->second;
  if (!isNew)
    return image;
  const replay::TraceIndex &index = trace().contents().index();
  const std::map<uint32_t, scan::Instant> lineage = names_.timeline().lineage(process, scan::kEnd);
  for (const auto &[id, globals] : index.globals) {
    if (!lineage.contains(globals.process) || !index.modules.contains(id))
      continue;
    for (const format::InitialContents &contents : moduleInfo(id).debug.contents)
      if (contents.global - 1 < globals.words.size() && globals.words[contents.global - 1] != 0)
        image.emplace(globals.words[contents.global - 1], &contents);
  }
  for (const auto &[id, function] : index.functions) {
    if (!lineage.contains(function.definition.process))
      continue;
    const format::ModuleDebugInfo &debug = moduleInfo(function.definition.module).debug;
    if (function.definition.index >= debug.literals.size())
      continue;
    for (const format::LinkedContents &literal : debug.literals[function.definition.index])
      if (literal.linked < function.constants.size())
        image.emplace(function.constants[literal.linked], &debug.contents[literal.contents]);
  }
  return image;
}

std::optional<DebugSymbols::InitialByte> DebugSymbols::initialByte(uint32_t process, uint64_t address) {
  const Image &image = imageOf(process);
  const auto next = image.upper_bound(address);
  if (next == image.begin())
    return std::nullopt;
  const format::InitialContents &contents = *std::prev(next)->second;
  const uint64_t offset = address - std::prev(next)->first;
  if (offset >= contents.size)
    return std::nullopt;
  for (size_t run = 0; run + 1 < contents.unknown.size() && contents.unknown[run] <= offset; run += 2)
    if (offset - contents.unknown[run] < contents.unknown[run + 1])
      return std::nullopt;
  return InitialByte{offset < contents.bytes.size() ? contents.bytes[offset] : uint8_t{0}, contents.isConstant != 0};
}

uint8_t DebugSymbols::descriptorOfStream(uint32_t process, uint64_t address) {
  const Image &image = imageOf(process);
  const auto found = image.find(address);
  return found == image.end() ? 0 : found->second->descriptor;
}

} // namespace memreel::debugger
