#include "analysis/caveats.h"

#include "replay/contents.h"

#include <fmt/core.h>
#include <map>

namespace memreel::analysis {

bool isPartial(const Trace &trace) {
  if (!trace.gaps().empty() || trace.recording().startedPaused || trace.recording().onlyEnd)
    return true;
  std::map<uint32_t, uint64_t> endTicks; // by stream
  for (const Epoch &epoch : trace.epochs()) {
    if (uint64_t &end = endTicks.try_emplace(epoch.stream, epoch.firstTick).first->second;
        std::exchange(end, epoch.endTick) != epoch.firstTick)
      return true;
  }
  return std::ranges::any_of(trace.contents().index().streams, [&](const auto &entry) {
    const auto &[id, stream] = entry;
    return stream.end && stream.end->tick > endTicks[id];
  });
}

void noteMissingLibraryCalls(std::vector<std::string> &caveats, const Trace &trace, std::string_view effect) {
  if (!knowsLibraryCalls(trace))
    caveats.push_back(fmt::format("An earlier release recorded this trace, without the C library's reads or any "
                                  "synchronisation. So {}. Rebuild the program and record it again.",
                                  effect));
}

void noteSharedMemory(std::vector<std::string> &caveats, const Trace &trace, std::string_view effect) {
  if (trace.processes().size() > 1 && !trace.contents().index().sharedMappings.empty())
    caveats.push_back(fmt::format("Processes map shared memory, and each is analysed on its own. So {}.", effect));
}

} // namespace memreel::analysis
