#include "debugger/searches/code_place.h"

#include "names/spelling.h"
#include "scan/filter.h"
#include "support/numbers.h"

#include <fmt/core.h>

namespace memreel::debugger {
namespace {

template <class Visit>
void forEachStatementLevel(const FunctionInfo &function, const Visit &visit) {
  for (const format::DebugAction &action : function.debug.actions)
    if (action.kind() == format::ActionKind::Statement)
      for (const SourceLocation *level = &function.module.location(action.target); level; level = level->inlinedAt)
        visit(*level);
}

/// Asks a filter once for each name, not for each of its locations.
class NameTest {
public:
  NameTest(scan::FilterOptions options, std::string_view SourceLocation::*name)
      : options_(std::move(options)), name_(name) {}

  bool operator()(const SourceLocation &location) {
    const auto [entry, isNew] = known_.try_emplace((location.*name_).data());
    if (isNew)
      entry->second = scan::Filter(options_).matchesSite({.location = &location});
    return entry->second;
  }

private:
  scan::FilterOptions options_;
  std::string_view SourceLocation::*name_;
  std::unordered_map<const char *, bool> known_;
};

} // namespace

bool isLibraryCode(const SourceLocation &location) { return format::isLibrarySource(location.file, location.function); }

CodePlace::CodePlace(DebugSymbols &symbols, const std::string &where) {
  const size_t colon = where.rfind(':');
  const std::optional<uint64_t> line =
      colon == std::string::npos ? std::nullopt : support::parseNumber(where.substr(colon + 1));
  if (!line) {
    findFunction(symbols, where);
    return;
  }
  scan::FilterOptions options;
  options.files = {where.substr(0, colon)};
  findLine(symbols, NameTest(options, &SourceLocation::file), std::min<uint64_t>(*line, UINT32_MAX), options.files[0]);
}

CodePlace::CodePlace(DebugSymbols &symbols, const std::function<bool(const SourceLocation &)> &isFile, uint32_t line,
                     const std::string &fileName) {
  findLine(symbols, isFile, line, fileName);
}

void CodePlace::collect(DebugSymbols &symbols, const std::function<bool(const SourceLocation &)> &matches) {
  for (const FunctionInfo *function : symbols.functions())
    forEachStatementLevel(*function, [&](const SourceLocation &level) {
      if (!matches(level))
        return;
      locations_.insert(&level);
      if (functions_.empty() || functions_.back() != function)
        functions_.push_back(function);
    });
  // A function that is not inlined is arrived at only with a call's first statement.
  for (const FunctionInfo *function : functions_) {
    std::optional<uint32_t> last;
    for (const format::DebugAction &action : function->debug.actions)
      if (action.kind() == format::ActionKind::Statement)
        for (const SourceLocation *level = &function->module.location(action.target); level; level = level->inlinedAt)
          if (locations_.contains(level) && (!isFunction_ || level->inlinedAt))
            last = action.instruction;
    ends_[function] = last ? function->reachOf(0, *last).second + 1 : 0;
  }
}

void CodePlace::findLine(DebugSymbols &symbols, const std::function<bool(const SourceLocation &)> &isFile,
                         uint32_t line, const std::string &fileName) {
  const auto consider = [&](const SourceLocation &location) {
    if (location.line >= line && (!location_ || location.line < location_->line) && isFile(location))
      location_ = &location;
  };
  std::unordered_set<std::string_view> ran;
  for (const FunctionInfo *function : symbols.functions())
    forEachStatementLevel(*function, [&](const SourceLocation &level) {
      ran.insert(level.function);
      consider(level);
    });
  std::set<std::string_view> files;
  bool hasFile = false;
  symbols.forEachLocation([&](const SourceLocation &location) {
    files.insert(location.file.substr(location.file.rfind('/') + 1));
    hasFile = hasFile || isFile(location);
    if (!ran.contains(location.function))
      consider(location);
  });
  if (!hasFile) {
    const std::vector<std::string> near = names::nearestTo(fileName, {files.begin(), files.end()});
    throw Error(fmt::format("the trace has no code from a file '{}'{}", fileName,
                            near.empty() ? "" : "; did you mean " + names::listed(near) + "?"));
  }
  if (!location_)
    throw Error(fmt::format("{} has no code at line {} or after it", fileName, line));
  if (location_->line != line)
    movedFrom_ = line;
  collect(symbols, [&](const SourceLocation &level) { return level.line == location_->line && isFile(level); });
}

void CodePlace::findFunction(DebugSymbols &symbols, const std::string &name) {
  isFunction_ = true;
  scan::FilterOptions options;
  options.functions = {name};
  NameTest isFunction(options, &SourceLocation::function);
  std::set<std::string_view> all;
  symbols.forEachLocation([&](const SourceLocation &location) {
    all.insert(location.function);
    if (!location_ && isFunction(location))
      location_ = &location;
  });
  if (!location_) {
    const std::vector<std::string> near = names::nearestTo(name, {all.begin(), all.end()});
    throw Error(
        fmt::format("the trace has no traced function '{}'; {}", name,
                    near.empty() ? "give a function, or FILE:LINE" : "did you mean " + names::listed(near) + "?"));
  }
  collect(symbols, std::ref(isFunction));
}

std::optional<uint32_t> CodePlace::frameAt(const Stop &stop) const {
  const SourceLocation *level = stop.location;
  for (uint32_t frame = 0; level && frame < (isFunction_ ? stop.newCalls : stop.newLines); ++frame) {
    const bool goesOn =
        !isFunction_ && frame == 0 && stop.function->resumesLine[stop.function->indexOf(*stop.statement)];
    if (!goesOn && locations_.contains(level))
      return frame;
    level = level->inlinedAt;
  }
  return std::nullopt;
}

bool CodePlace::mayStillArrive(const Activation &call, uint32_t instruction) const {
  const auto end = ends_.find(call.function);
  return end != ends_.end() && (!call.hasStopped || instruction < end->second);
}

} // namespace memreel::debugger
