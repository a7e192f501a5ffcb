#include "query/memory/memory.h"

#include "query/memory/memory_search.h"

#include <algorithm>
#include <fmt/core.h>

namespace memreel::query {
namespace {

/// Asking the index about more than this takes as long as replaying.
constexpr uint64_t kMaxFootprintBytes = 16U << 20;

/// A load after both writes rules out a racing write that wrote something else.
void dropOverruledWrites(ByteRun &run) {
  if (!run.last || run.last->isWrite() || run.change)
    return;
  std::erase_if(run.racingWrites, [&](const SharedAccess &racing) {
    const bool isBeaten = presumablyPrecedes(*racing, *run.last) && presumablyPrecedes(*run.write, *run.last) &&
                          !std::ranges::equal(racing->valueOf(run.span), run.last->valueOf(run.span));
    if (isBeaten && !run.loser)
      run.loser = racing;
    return isBeaten;
  });
}

} // namespace

const ByteRun *MemoryState::latest() const {
  const ByteRun *found = nullptr;
  for (const ByteRun &run : runs)
    if (run.write && (!found || found->write->instant < run.write->instant))
      found = &run;
  return found;
}

Memory::Memory(const Trace &trace, SearchOptions options) : options_(std::move(options)), timeline_(trace) {}

const MemoryIndex *Memory::index() {
  if (!std::exchange(soughtIndex_, true)) {
    index_ = MemoryIndex::open(trace(), options_);
    for (size_t epoch = 0; index_ && epoch < trace().epochs().size(); ++epoch)
      if (const std::optional<uint64_t> stamp = index_->lastStamp(epoch))
        timeline_.setLastStamp(epoch, *stamp);
  }
  return index_.get();
}

std::optional<Footprint> Memory::footprint(const Stretch &stretch, const Span &span) {
  return span.size <= kMaxFootprintBytes && index() ? index_->footprint(stretch.epoch, span) : std::nullopt;
}

MemoryState Memory::stateBefore(const Span &span, Instant before, Detail detail, Instant since) {
  if (span.size > kMaxStateBytes)
    throw Error(
        fmt::format("{} bytes are too many to follow at once; ask about at most {}", span.size, kMaxStateBytes));
  if (span.size == 0)
    return {};
  MemoryState found = Search(*this, span, before, detail, since).find();
  if (timeline_.hasThreads())
    weighChanges(found, before);
  for (ByteRun &run : found.runs) {
    dropOverruledWrites(run);
    if (!run.last || run.last->instant < since)
      continue;
    const auto offset = static_cast<ptrdiff_t>(run.span.address - span.address);
    std::ranges::copy(run.last->valueOf(run.span), found.bytes.begin() + offset);
    std::fill_n(found.seen.begin() + offset, run.span.size, true);
  }
  return found;
}

std::vector<Stretch> Memory::epochsTouching(const Span &span, Instant from, Instant before, bool onlyWrites) {
  index();
  std::vector<Stretch> stretches = timeline_.stretches(span.process, before);
  const ByteUse least = onlyWrites ? ByteUse::Written : ByteUse::Steady;
  std::erase_if(stretches, [&](const Stretch &stretch) {
    if (!(from < stretch.end))
      return true;
    const std::optional<Footprint> found = footprint(stretch, span);
    return found && std::ranges::none_of(found->uses, [&](ByteUse use) { return use >= least; });
  });
  return stretches;
}

SavedAccesses Memory::lastWrite(const Span &span, Instant from, Instant before,
                                const std::function<bool(const SavedAccess &)> &wanted) {
  const std::vector<Stretch> stretches = epochsTouching(span, from, before, true);
  const SearchOptions::Advance advance = options_.progress("epochs searched", 0);
  SavedAccesses found;
  for (size_t left = stretches.size(); left > 0; --left) {
    const Stretch &stretch = stretches[left - 1];
    if (!(from < stretch.end))
      continue;
    SavedAccesses accesses = collectLastWrite(
        timeline_, stretch, span, [&](const SavedAccess &write) { return !(write.instant < from) && wanted(write); });
    if (!accesses.failure.empty())
      found.failure = accesses.failure;
    if (!accesses.list.empty()) {
      found.list = std::move(accesses.list);
      from = found.list.front().instant;
    }
    advance(1);
  }
  return found;
}

} // namespace memreel::query
