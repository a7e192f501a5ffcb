#include "names/search.h"

namespace memreel::names {
namespace {

std::optional<Object> findThreadLocal(Names::Parts &parts, uint32_t process, uint64_t address, Moment &when) {
  const std::vector<Extent> &variables = parts.program().staticsOf(process).threadLocals;
  if (variables.empty())
    return std::nullopt;
  // A thread may get the memory of one that has ended.
  std::optional<Object> found;
  for (const auto &[id, stream] : parts.trace.contents().index().streams) {
    const format::StreamDefinition &thread = stream.definition;
    const Extent *variable =
        thread.process == process ? Statics::find(variables, address - thread.threadPointer) : nullptr;
    if (!variable || (found && when.limitOf(id).epochsOf(parts.trace.contents(), id).empty()))
      continue;
    found = objectOf(*variable, process, thread.thread);
    found->address += thread.threadPointer;
    if (when.at() && when.at()->stream == id)
      break;
  }
  return found;
}

/// The first thread's stack lies above all else.
bool isAboveAllThreads(const Trace::Contents &contents, uint32_t process, uint64_t address) {
  return std::ranges::none_of(contents.index().streams, [&](const auto &entry) {
    return entry.second.definition.process == process && entry.second.definition.threadPointer > address;
  });
}

} // namespace

std::optional<Object> findObject(Names::Parts &parts, uint32_t process, uint64_t address, Moment &when, Moment &until) {
  if (const Extent *global = Statics::find(parts.program().staticsOf(process).globals, address))
    return objectOf(*global, process);
  if (auto variable = findThreadLocal(parts, process, address, when))
    return variable;
  // Either search may take a while, so the likelier comes first.
  const bool stackFirst = isAboveAllThreads(parts.trace.contents(), process, address);
  if (auto variable = stackFirst ? findOnStacks(parts, process, address, when) : std::nullopt)
    return variable;
  const std::optional<Object> block = findBlock(parts, process, address, when, until);
  const auto variable =
      stackFirst || (block && !block->released) ? std::nullopt : findOnStacks(parts, process, address, when);
  return variable ? variable : block;
}

} // namespace memreel::names
