#include "instrument/recording/source_table.h"

#include "format/symbols.h"
#include "instrument/symbols/debug_info.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Function.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

using namespace llvm;

namespace memreel::instrument {

namespace {

/// The symbol of the function that OpenMP has moved this code out of, or nothing.
StringRef parentOfRegion(const DISubprogram &subprogram) {
  const StringRef name = subprogram.getName().empty() ? subprogram.getLinkageName() : subprogram.getName();
  const size_t suffix = name.find(".omp_outlined");
  return suffix == StringRef::npos ? "" : name.take_front(suffix);
}

std::string withoutParameters(const std::string &symbol) {
  ItaniumPartialDemangler demangler;
  if (demangler.partialDemangle(symbol.c_str()) || !demangler.isFunction())
    return symbol;
  const std::unique_ptr<char, decltype(&free)> text(demangler.getFunctionName(nullptr, nullptr), free);
  return text.get();
}

} // namespace

std::string qualifiedName(const DISubprogram &subprogram) {
  if (const StringRef parent = parentOfRegion(subprogram); !parent.empty())
    return withStringsShortened(withoutParameters(parent.str()));
  std::string name = subprogram.getName().str();
  if (name.empty())
    return demangle(subprogram.getLinkageName());
  for (const DIScope *scope = subprogram.getScope(); scope; scope = scope->getScope())
    if (isa<DINamespace, DIType, DISubprogram>(scope) && !scope->getName().empty())
      name.insert(0, scope->getName().str() + "::");
  // Rust's debug information only numbers the implementations of traits; the symbol says which they are.
  if (subprogram.getLinkageName().starts_with("_R") && StringRef(name).contains("{impl#"))
    return demangle(subprogram.getLinkageName());
  return withStringsShortened(name);
}

/// Clang makes an absolute path relative to as much as it shares with the working directory, which nobody could open.
std::string pathOf(const DIFile &file, StringRef working) {
  SmallString<256> path;
  if (file.getDirectory() != working && sys::path::is_relative(file.getFilename()))
    path = file.getDirectory();
  sys::path::append(path, file.getFilename());
  if (sys::path::is_relative(path) || !path.str().contains("/../"))
    return path.str().str();
  // The way to the C++ headers goes up and down a dozen folders, some of which may be links.
  thread_local StringMap<std::string> resolved;
  const auto [entry, isNew] = resolved.try_emplace(path, path.str().str());
  if (SmallString<256> real; isNew && !sys::fs::real_path(path, real))
    entry->second = real.str().str();
  return entry->second;
}

bool SourceTable::isInLibrary(uint32_t location, uint32_t wrappers) const {
  for (uint32_t next = location + 1, depth = 0; next != 0; ++depth) {
    const format::Location &at = module_.locations[next - 1];
    if (depth >= wrappers && !format::isLibrarySource(module_.strings[at.file], module_.strings[at.function]))
      return false;
    next = at.inlinedAt;
  }
  return true;
}

uint32_t SourceTable::calleeIndex(const format::Callee &callee) {
  const auto [entry, isNew] = callees_.try_emplace(callee, module_.callees.size());
  if (isNew)
    module_.callees.push_back(callee);
  return entry->second;
}

uint32_t SourceTable::stringIndex(StringRef text) {
  const auto [entry, isNew] = strings_.try_emplace(text, module_.strings.size());
  if (isNew)
    module_.strings.push_back(text.str());
  return entry->second;
}

uint32_t SourceTable::add(const format::Location &at) {
  const auto [entry, isNew] = locations_.try_emplace(
      {at.function, at.file, at.directory, at.line, at.column, at.inlinedAt}, module_.locations.size());
  if (isNew)
    module_.locations.push_back(at);
  return entry->second;
}

uint32_t SourceTable::nameIndex(const DISubprogram &subprogram) {
  const auto [entry, isNew] = names_.try_emplace(&subprogram);
  if (isNew)
    entry->second = stringIndex(
        qualifiedName(subprogram).append(parentOfRegion(subprogram).empty() ? "" : format::kParallelRegion));
  return entry->second;
}

format::Location SourceTable::placeIn(const DILocalScope &scope) {
  const DISubprogram &subprogram = *scope.getSubprogram();
  const StringRef working = subprogram.getUnit() ? subprogram.getUnit()->getDirectory() : scope.getDirectory();
  const std::string file = scope.getFile() ? pathOf(*scope.getFile(), working) : "";
  files_.insert({scope.getFile(), working});
  return {nameIndex(subprogram), stringIndex(file), stringIndex(working), subprogram.getLine()};
}

format::Location SourceTable::startOf(const Function &function) {
  if (const DISubprogram *source = function.getSubprogram())
    return placeIn(*source);
  return {stringIndex(demangle(function.getName())), stringIndex(""), stringIndex("")};
}

uint32_t SourceTable::locationIndex(const Function &function) { return add(startOf(function)); }

uint32_t SourceTable::locationIndex(const DILocation *location, const Function &function) {
  if (!location) {
    format::Location unknown = startOf(function);
    unknown.line = 0;
    return add(unknown);
  }
  if (const auto found = known_.find(location); found != known_.end())
    return found->second;
  const DILocation *caller = location->getInlinedAt();
  format::Location place = placeIn(*location->getScope());
  place.line = location->getLine();
  place.column = location->getColumn();
  place.inlinedAt = caller ? locationIndex(caller, function) + 1 : 0;
  const uint32_t index = add(place);
  return known_[location] = index;
}

} // namespace memreel::instrument
