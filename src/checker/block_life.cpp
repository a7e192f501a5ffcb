#include "checker/block_life.h"

#include "checker/checked_process.h"

namespace memreel::checker {

std::optional<EndedBlock> findEndedBlock(const names::Names &names, uint32_t process, uint64_t address, Tag tag,
                                         Position use) {
  std::optional<EndedBlock> found;
  const scan::Instant now = names.timeline().before(use);
  for (const scan::HeapChange &change : names.heap().changesOf({process, address, 1}, now.next())) {
    const bool isPooled = change.event.kind == HeapEventKind::PoolAllocate;
    const bool resizesInPlace = found && found->release && found->release->isResize() && change.isResize() &&
                                change.allocates() && change.event.position == found->release->event.position;
    if (resizesInPlace)
      found->release.reset();
    else if (change.allocates() && (tag == 0 || blockDetail(callOf(change.event.position), isPooled) == detailOf(tag)))
      found = {change, std::nullopt};
    else if (found && !found->release && !change.allocates() && change.event.address == found->allocation.event.address)
      found->release = change;
  }
  return found;
}

} // namespace memreel::checker
