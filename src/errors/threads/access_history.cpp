#include "errors/threads/access_history.h"

#include <bit>
#include <tuple>

namespace memreel::errors {

using scan::Order;

std::span<const AccessHistory::Entry> AccessHistory::listAt(ListIndex list) const {
  if (list == 0)
    return {};
  size_t count = 1;
  while (!entries_[list + count - 1].isLast)
    ++count;
  return {&entries_[list], count};
}

uint8_t AccessHistory::strengthOf(const replay::ReplaySite &site) const {
  const bool isSpeculated = site.id < speculated_.size() && speculated_[site.id];
  return (site.kind == SiteKind::Write ? kWrites : 0) | (site.atomic ? 0 : kIsPlain) | (isSpeculated ? 0 : kIsInSource);
}

bool AccessHistory::addSlowly(const Accessor &accessor, const replay::ReplaySite &site, uint64_t word, uint32_t mask,
                              Step &step) {
  ListIndex &list = *words_.at(word);
  step = {list, list, uint64_t{site.id} << kWordBytes | mask, accessor.interval};
  const uint8_t strength = strengthOf(site);
  const auto [thread, time] = accessor.now;
  const std::span<const Entry> before = listAt(list);
  // Whatever races with this access also races with one as strong that the thread has made since its last release.
  for (const Entry &entry : before)
    if (entry.thread == thread && entry.time == time && (strength & ~entry.strength) == 0)
      mask &= ~entry.mask;
  if (mask == 0)
    return false;

  const size_t conflictsBefore = conflicts_.size();
  Entry added{time, mask, strength, false, thread, site.id};
  draft_.clear();
  for (Entry entry : before) {
    if (entry.thread == thread && entry.time == time && entry.site == site.id) {
      added.mask |= entry.mask;
      continue;
    }
    if ((entry.mask & mask) != 0) {
      const Order order = entry.thread == thread ? Order::Ordered : accessor.clock->follows({entry.thread, entry.time});
      const uint8_t either = strength | entry.strength;
      const bool isConflict = order != Order::Ordered && (either & kWrites) && (either & kIsPlain);
      if (isConflict)
        noteConflict(word, mask, entry, order);
      if ((order == Order::Ordered || isConflict) && (entry.strength & ~strength) == 0)
        entry.mask &= ~mask;
    }
    if (entry.mask != 0)
      draft_.push_back(entry);
  }
  draft_.push_back(added);
  if (site.id >= sites_.size())
    sites_.resize(2 * size_t{site.id} + 1);
  sites_[site.id] = &site;

  step.to = list = storeDraft();
  const bool hasConflicts = conflicts_.size() != conflictsBefore;
  if (hasConflicts)
    step = {};
  collectIfDue();
  return hasConflicts;
}

/// The words of one wide access or block count once.
void AccessHistory::noteConflict(uint64_t word, uint32_t mask, const Entry &earlier, Order order) {
  const Conflict conflict{word * kWordBytes + std::countr_zero(mask & static_cast<uint32_t>(earlier.mask)),
                          sites_[earlier.site], earlier.thread, order};
  if (std::ranges::none_of(conflicts_, [&](const Conflict &known) {
        return known.earlierSite == conflict.earlierSite && known.order == order;
      }))
    conflicts_.push_back(conflict);
}

AccessHistory::ListIndex AccessHistory::storeDraft() {
  if (draft_.empty())
    return 0;
  if (entries_.size() + draft_.size() > UINT32_MAX)
    throw Error("the history of this program's accesses needs more than 64 GiB; leave `race` out of --kind");
  // Equal lists that come about in different ways should have one index, or each would need steps of its own.
  std::ranges::sort(draft_, {},
                    [](const Entry &entry) { return std::tuple(entry.thread, entry.site, uint64_t{entry.time}); });
  uint64_t hash = 0;
  for (Entry &entry : draft_) {
    entry.isLast = &entry == &draft_.back();
    hash = (hash + (uint64_t{entry.time} << 32 | uint64_t{entry.site} << kWordBytes | entry.mask)) *
               support::kHashMultiplier +
           entry.thread;
  }
  ListIndex &recent = recentLists_[support::hashToBits(hash, kStepBits)];
  if (!std::ranges::equal(listAt(recent), draft_)) {
    recent = entries_.size();
    entries_.insert(entries_.end(), draft_.begin(), draft_.end());
  }
  return recent;
}

/// A collection visits every word, so it waits for garbage in proportion to them.
void AccessHistory::collectIfDue() {
  if (entries_.size() < collectAt_)
    return;
  constexpr uint64_t kWordsPerSpareEntry = 8;
  std::vector<ListIndex> moved(entries_.size());
  words_.forAll([&](uint64_t, ListIndex list) { moved[list] = 1; });
  moved[0] = 0;
  size_t kept = 1;
  for (size_t list = 1; list < moved.size(); ++list) {
    if (moved[list] == 0)
      continue;
    moved[list] = kept;
    for (const Entry &entry : listAt(list))
      entries_[kept++] = entry;
  }
  words_.forAll([&](uint64_t, ListIndex &list) { list = moved[list]; });
  entries_.resize(kept);
  steps_.fill({});
  recentLists_.fill(0);
  collectAt_ = kept + std::max({kLeastEntriesToCollect, kept / 2, words_.cells() / kWordsPerSpareEntry});
}

bool AccessHistory::release(const Accessor &accessor, uint64_t address, uint64_t size) {
  const uint64_t end = address + size;
  ListIndex checked = 0;
  words_.forRange(address / kWordBytes, (end + kWordBytes - 1) / kWordBytes, [&](uint64_t word, ListIndex list) {
    if (std::exchange(checked, list) == list)
      return;
    const uint64_t first = std::max(address, word * kWordBytes);
    const uint32_t mask = maskOf(first % kWordBytes, std::min(end, (word + 1) * kWordBytes) - first);
    for (const Entry &entry : listAt(list))
      if (entry.thread != accessor.now.thread && (entry.mask & mask) != 0)
        if (const Order order = accessor.clock->follows({entry.thread, entry.time}); order != Order::Ordered)
          noteConflict(word, mask, entry, order);
  });
  forget(address, size);
  return !conflicts_.empty();
}

void AccessHistory::forgetPart(uint64_t word, uint32_t mask) {
  ListIndex *list = words_.at(word, false);
  if (!list || *list == 0)
    return;
  draft_.clear();
  for (Entry entry : listAt(*list))
    if (entry.mask &= ~mask; entry.mask != 0)
      draft_.push_back(entry);
  *list = storeDraft();
  collectIfDue();
}

void AccessHistory::forget(uint64_t address, uint64_t size) {
  if (const uint64_t offset = address % kWordBytes; offset != 0) {
    const uint64_t bytes = std::min(size, kWordBytes - offset);
    forgetPart(address / kWordBytes, maskOf(offset, bytes));
    address += bytes;
    size -= bytes;
  }
  const uint64_t end = address / kWordBytes + size / kWordBytes;
  words_.release(address / kWordBytes, end, [](uint64_t, ListIndex &list) { list = 0; });
  if (size % kWordBytes != 0)
    forgetPart(end, maskOf(0, size % kWordBytes));
}

void AccessHistory::forgetBelow(uint64_t address) {
  constexpr uint64_t kPageBytes = kPageWords * kWordBytes;
  constexpr uint64_t kLongStretch = 64 * kPageBytes;
  uint64_t lowest = address / kPageBytes * kPageBytes;
  for (uint64_t page = lowest; page != 0 && lowest - page < kLongStretch; page -= kPageBytes)
    if (words_.at(page / kWordBytes, false))
      lowest = page;
  forget(lowest, address - lowest);
}

} // namespace memreel::errors
