#include "query/memory/access_log.h"

#include <algorithm>

namespace memreel::query {
namespace {

constexpr uint64_t kMostWeight = 1U << 18; // about 40 MB
constexpr uint64_t kEffortOfStart = 100'000;
constexpr uint64_t kEffortOfSaving = 25;
constexpr size_t kMostEntriesCheckedForRaces = 4096;

/// A bit for each byte of `span`, which lies in one line, that the access covers.
uint64_t coveredBytes(const Span &span, const SavedAccess &access) {
  if (!span.overlaps(access.address, access.bytes.size()))
    return 0;
  const Span part = span.within(access.address, access.bytes.size());
  return ~uint64_t{0} >> (64 - part.size) << (part.address - span.address);
}

} // namespace

uint64_t AccessLog::effortOf(const SearchedEpoch &epoch) {
  const uint64_t end = epoch.before.stream == epoch.end.stream ? epoch.before.tick : epoch.end.tick;
  return kEffortOfStart + std::clamp(end, epoch.start.tick, epoch.end.tick) - epoch.start.tick;
}

AccessLog::AccessLog(const AccessCollector &collector, std::vector<SearchedEpoch> epochs, const Span &watched,
                     Instant before, uint64_t effort, bool hasThreads)
    : watched_(watched), before_(before), hasThreads_(hasThreads) {
  std::ranges::sort(epochs, [](const SearchedEpoch &left, const SearchedEpoch &right) {
    return std::tie(right.end.stamp, right.epoch) < std::tie(left.end.stamp, left.epoch);
  });
  uint64_t spent = 0;
  uint64_t weight = 0;
  for (const SearchedEpoch &epoch : epochs) {
    const Instant end = std::min(epoch.end, epoch.before);
    if (!(from_ < end))
      continue;
    if (spent > effort && end < before) {
      from_ = end;
      continue;
    }
    SavedAccesses found = collector.latest(epoch, kMostWeight);
    // A search reports the failure, and what it means for the answer.
    from_ = std::max(from_, found.failure.empty() ? found.completeFrom : end);
    latestReleaseLeftOut_ = std::max(latestReleaseLeftOut_, found.latestReleaseLeftOut);
    spent += effortOf(epoch) + kEffortOfSaving * found.list.size();
    for (SavedAccess &access : found.list)
      weight += AccessCollector::weightOf(accesses_.emplace_back(std::move(access)));
    if (weight > 2 * kMostWeight) {
      const auto middle = accesses_.begin() + static_cast<ptrdiff_t>(accesses_.size() / 2);
      std::ranges::nth_element(accesses_, middle, std::less(), &SavedAccess::instant);
      dropBefore(middle->instant);
      weight /= 2;
    }
  }
  dropBefore(from_);
  index();
}

void AccessLog::dropBefore(Instant instant) {
  from_ = std::max(from_, instant);
  std::erase_if(accesses_, [&](const SavedAccess &access) {
    if (access.instant < from_ && access.isWrite())
      latestReleaseLeftOut_ = std::max(latestReleaseLeftOut_, access.releasedIn);
    return access.instant < from_;
  });
}

void AccessLog::index() {
  std::ranges::sort(accesses_, std::less(), &SavedAccess::instant);
  for (uint32_t i = 0; i < accesses_.size(); ++i) {
    const SavedAccess &access = accesses_[i];
    for (uint64_t line = access.address / kLineBytes; line <= access.span().last() / kLineBytes; ++line) {
      std::vector<Entry> &entries = lines_[line];
      entries.push_back(
          {i, std::max(entries.empty() ? 0 : entries.back().latestRelease, access.isWrite() ? access.releasedIn : 0)});
    }
  }
}

std::optional<std::vector<SavedAccess>> AccessLog::lastAccesses(const Span &span, Instant before) const {
  const auto line = lines_.find(span.address / kLineBytes);
  if (span.process != watched_.process || before_ < before || line == lines_.end() ||
      span.last() / kLineBytes != line->first || !watched_.overlaps(span.address, 1) ||
      !watched_.overlaps(span.last(), 1))
    return std::nullopt;
  const std::vector<Entry> &entries = line->second;
  auto entry =
      std::ranges::partition_point(entries, [&](Entry each) { return accesses_[each.access].instant < before; });
  std::vector<SavedAccess> found;
  uint64_t unwritten = ~uint64_t{0} >> (64 - span.size);
  uint64_t acquiredIn = kNoStamp; // the earliest of the last writes'
  for (size_t checked = 0; entry != entries.begin(); --entry) {
    if (unwritten == 0 && (!hasThreads_ || entry[-1].latestRelease < acquiredIn))
      break;
    if (unwritten == 0 && ++checked > kMostEntriesCheckedForRaces)
      return std::nullopt;
    const SavedAccess &access = accesses_[entry[-1].access];
    const uint64_t covered = coveredBytes(span, access);
    if (covered != 0)
      found.push_back(access);
    if (access.isWrite() && (covered & unwritten) != 0) {
      unwritten &= ~covered;
      acquiredIn = std::min(acquiredIn, access.acquiredIn);
    }
  }
  const bool mayMissRace = hasThreads_ && std::max(from_.stamp, latestReleaseLeftOut_) >= acquiredIn;
  if (kStart < from_ && (unwritten != 0 || mayMissRace))
    return std::nullopt;
  std::ranges::reverse(found);
  return found;
}

} // namespace memreel::query
