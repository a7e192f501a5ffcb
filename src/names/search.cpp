#include "names/search.h"

namespace memreel::names {
namespace {

std::optional<Object> findThreadLocal(Names::Parts &parts, uint32_t process, uint64_t address, const When &when) {
  const std::vector<StaticVariable> &variables = parts.program().staticsOf(process).threadLocals;
  if (variables.empty())
    return std::nullopt;
  // Which thread has the memory may take a replay to tell, so first see whether any has a variable there.
  for (const size_t side : {0, 1})
    if (const ThreadMemory::Owner *any = parts.threads().nearestThreads(process, address, scan::kEnd)[side])
      if (const StaticVariable *variable = Statics::find(variables, address - any->threadPointer))
        return objectOf(*variable, process, any->threadPointer,
                        parts.threads().nearestThreads(process, address, when.instant())[side]->stream->thread);
  return std::nullopt;
}

} // namespace

std::optional<Object> findObject(Names::Parts &parts, uint32_t process, uint64_t address, const When &when,
                                 const When &until) {
  if (const StaticVariable *global = Statics::find(parts.program().staticsOf(process).globals, address))
    return objectOf(*global, process);
  if (auto variable = findThreadLocal(parts, process, address, when))
    return variable;
  // Either search may take a while, so the likelier comes first.
  const bool stackFirst = parts.threads().isAboveAll(process, address);
  if (auto variable = stackFirst ? findOnStacks(parts, process, address, when) : std::nullopt)
    return variable;
  const std::optional<Object> block = findBlock(parts, process, address, when, until);
  const auto variable =
      stackFirst || (block && !block->released) ? std::nullopt : findOnStacks(parts, process, address, when);
  return variable ? variable : block;
}

} // namespace memreel::names
