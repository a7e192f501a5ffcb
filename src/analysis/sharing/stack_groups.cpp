#include "analysis/sharing/stack_groups.h"

#include "replay/contents.h"

#include <map>

namespace memreel::analysis {

StackGroups::StackGroups(const Trace &trace) {
  std::map<std::pair<uint32_t, uint64_t>, uint32_t> firstThreads;
  for (const auto &[id, stream] : trace.contents().index().streams) {
    // The thread pointer lies at the top of the stack.
    const format::StreamDefinition &facts = stream.definition;
    const uint32_t first = firstThreads.try_emplace({facts.process, facts.threadPointer}, facts.thread).first->second;
    groups_.try_emplace(facts.thread, facts.threadPointer == 0 ? facts.thread : first);
  }
}

} // namespace memreel::analysis
