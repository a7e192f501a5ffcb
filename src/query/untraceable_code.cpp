#include "query/untraceable_code.h"

#include "replay/contents.h"

#include <set>

namespace memreel::query {
namespace {

/// The function that the code was compiled into.
std::string_view outermostFunction(const SourceLocation *location) {
  while (location->inlinedAt)
    location = location->inlinedAt;
  return location->function;
}

} // namespace

std::vector<UntracedCode> untraceableCodeThatRan(const Trace &trace) {
  std::vector<UntracedCode> found = trace.untracedCode();
  // These touch only a va_list and the copies of arguments behind it.
  std::erase_if(found, [](const UntracedCode &code) { return code.reason == "variable arguments"; });
  if (found.empty())
    return found;
  const replay::TraceIndex &index = trace.contents().index();
  std::set<std::string_view> ran;
  for (const auto &[id, function] : index.functions) {
    if (!index.modules.contains(function.definition.module))
      continue;
    const replay::Module &module = trace.contents().catalog().module(function.definition.module);
    ran.insert(module.location(module.function(function.definition.index).recipe.location).function);
  }
  std::erase_if(found, [&](const UntracedCode &code) { return !ran.contains(outermostFunction(code.location)); });
  return found;
}

} // namespace memreel::query
