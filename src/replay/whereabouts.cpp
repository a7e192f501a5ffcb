#include "replay/whereabouts.h"

#include "replay/call_tracker.h"

#include <algorithm>

namespace memreel::replay {

Calls callsBefore(const Trace::Contents &contents, Position position, const SourceLocation *innermost) {
  const auto epochs = contents.epochsOf(position.stream);
  const auto later =
      std::ranges::upper_bound(epochs, position.tick, {}, [](const EpochEntry *each) { return each->epoch.firstTick; });
  if (later == epochs.begin())
    return {};
  const auto machine = contents.startReplay(*later[-1]);
  CallTracker calls(contents.callPaths());
  const auto answer = [&] {
    return Calls{calls.stackAt(innermost), calls.frames().empty() ? 0 : calls.frames().back().address};
  };
  uint64_t now = machine->tick();
  for (auto batch = machine->nextBatch(); !batch.empty(); batch = machine->nextBatch()) {
    for (const Record &record : batch) {
      if (!isNotice(record.site) && now++ == position.tick)
        return answer();
      if (record.site->kind == SiteKind::Call)
        calls.push(record.site->location);
      else if (record.site == &kNotices.enter)
        calls.push(nullptr);
      else if (record.site == &kNotices.newStack)
        calls.replaceStack(reinterpret_cast<const StackNode *>(record.value), now);
      else if (record.site->kind == SiteKind::Return || record.site == &kNotices.leave)
        calls.pop();
      if (record.site->givesFrame || record.site == &kNotices.enter)
        calls.setFrame(record.address, record.value, now);
    }
  }
  return answer();
}

} // namespace memreel::replay
