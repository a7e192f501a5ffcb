#include "query/memory/memory.h"

#include "query/memory/memory_search.h"
#include "support/scheduler.h"

#include <algorithm>
#include <fmt/core.h>

namespace memreel::query {
namespace {

/// Asking the index about more than this takes as long as replaying.
constexpr uint64_t kMaxFootprintBytes = 16U << 20;
// A log of a few neighbouring variables costs as much as a search, and one of all memory many times that.
constexpr uint64_t kNarrowLogBytes = 4096;
constexpr size_t kSearchesPerNarrowLog = 8;
constexpr size_t kSearchesPerWideLog = 32;
/// A log may cost this many times what the searches before it did.
constexpr uint64_t kLogEffortFactor = 8;
constexpr uint64_t kEffortOfLookUp = 2000;
constexpr size_t kMostEpochsAtOnce = 16;

/// A load after both writes rules out a racing write that wrote something else.
void dropOverruledWrites(Memory &memory, ByteRun &run) {
  if (!run.last || run.last->isWrite() || run.change)
    return;
  std::erase_if(run.racingWrites, [&](const SharedAccess &racing) {
    const bool isBeaten = memory.presumablyPrecedes(*racing, *run.last) &&
                          memory.presumablyPrecedes(*run.write, *run.last) &&
                          !std::ranges::equal(racing->valueOf(run.span), run.last->valueOf(run.span));
    if (isBeaten && !run.loser)
      run.loser = racing;
    return isBeaten;
  });
}

/// For a gap that leaves no hole in any stream: how it may hide a write from `from` on. Empty if it cannot.
std::string_view missingWriter(const format::GapDefinition &gap, Instant from) {
  using enum format::GapKind;
  if (gap.count == 0)
    return "";
  if (gap.kind == Dropped)
    return gap.stamp > from.stamp ? "the trace lacks what --last dropped, and some of that came later" : "";
  if (gap.kind == UnrecordedHandler)
    return "the trace lacks what a signal handler did";
  const bool isThread =
      gap.kind == UnrecordedThread || gap.kind == NoSlot || gap.kind == NoMemory || gap.kind == Sandboxed;
  return isThread ? "the trace lacks a thread that could not be recorded" : "";
}

} // namespace

const ByteRun *MemoryState::latest() const {
  const ByteRun *found = nullptr;
  for (const ByteRun &run : runs)
    if (run.write && (!found || found->write->instant < run.write->instant))
      found = &run;
  return found;
}

Memory::Memory(const names::Names &names, SearchOptions options)
    : names_(names), options_(std::move(options)), timeline_(names.timeline()), collector_(timeline_) {
  adopt(MemoryIndex::open(trace(), names_.heap(), options_));
}

void Memory::adopt(std::unique_ptr<MemoryIndex> index) {
  index_ = std::move(index);
  for (size_t epoch = 0; index_ && epoch < trace().epochs().size(); ++epoch)
    if (const std::optional<uint64_t> stamp = index_->lastStamp(epoch))
      timeline_.setLastStamp(epoch, *stamp);
}

const MemoryIndex *Memory::index() {
  if (!index_ && !std::exchange(triedToBuildIndex_, true))
    adopt(MemoryIndex::build(trace(), names_.heap(), options_));
  return index_.get();
}

std::optional<Footprint> Memory::footprint(const SearchedEpoch &epoch) {
  return epoch.span.size <= kMaxFootprintBytes && index() ? index_->footprint(epoch.epoch, epoch.span) : std::nullopt;
}

bool Memory::mayAccess(const SearchedEpoch &epoch, bool onlyWrites) {
  const ByteUse least = onlyWrites ? ByteUse::Written : ByteUse::Steady;
  const std::optional<Footprint> found = footprint(epoch);
  return !found || std::ranges::any_of(found->uses, [&](ByteUse use) { return use >= least; });
}

std::optional<std::vector<SavedAccess>> Memory::loggedAccesses(const Span &span, Instant before) {
  if (span.size > AccessLog::kLineBytes || isShared(timeline_, heap(), span, before))
    return std::nullopt;
  effort_ += kEffortOfLookUp;
  if (auto found = log_ ? log_->lastAccesses(span, before) : std::nullopt) {
    ++sinceLog_.answers;
    return found;
  }
  sinceLog_.lowest = std::min(sinceLog_.lowest, span.address);
  sinceLog_.highest = std::max(sinceLog_.highest, span.last());
  const bool isNarrow = sinceLog_.highest - sinceLog_.lowest < kNarrowLogBytes;
  if (++sinceLog_.searches < (isNarrow ? kSearchesPerNarrowLog : kSearchesPerWideLog) << uselessLogs_)
    return std::nullopt;

  const Span watched = isNarrow ? Span{span.process, sinceLog_.lowest, sinceLog_.highest - sinceLog_.lowest + 1}
                                : Span{span.process, 0, UINT64_MAX};
  std::vector<SearchedEpoch> epochs;
  for (const scan::ScopedEpoch &epoch : timeline_.epochsOf(span.process, before))
    epochs.push_back({epoch, watched});
  uselessLogs_ = log_ && sinceLog_.answers < sinceLog_.searches ? uselessLogs_ + 1 : 0;
  log_.reset();
  log_.emplace(collector_, std::move(epochs), watched, before, kLogEffortFactor * (effort_ - sinceLog_.effortBefore),
               timeline_.hasThreads());
  sinceLog_ = {.effortBefore = effort_};
  return log_->lastAccesses(span, before);
}

MemoryState Memory::stateBefore(const Span &span, Instant before, Detail detail, Instant since) {
  if (span.size > kMaxStateBytes)
    throw Error(
        fmt::format("{} bytes are too many to follow at once; ask about at most {}", span.size, kMaxStateBytes));
  if (span.size == 0)
    return {};
  Search search(*this, span, before, detail, since);
  std::optional<std::vector<SavedAccess>> logged =
      detail == Detail::LastWrite ? loggedAccesses(span, before) : std::nullopt;
  MemoryState found = logged ? search.among(std::move(*logged)) : search.find();
  if (timeline_.hasThreads())
    weighChanges(found, before);
  for (ByteRun &run : found.runs) {
    dropOverruledWrites(*this, run);
    if (!run.last || run.last->instant < since)
      continue;
    const auto offset = static_cast<ptrdiff_t>(run.span.address - span.address);
    std::ranges::copy(run.last->valueOf(run.span), found.bytes.begin() + offset);
    std::fill_n(found.seen.begin() + offset, run.span.size, true);
  }
  return found;
}

std::vector<SearchedEpoch> Memory::epochsTouching(const Span &span, Instant from, Instant before, bool onlyWrites) {
  index();
  std::vector<SearchedEpoch> epochs = scopeOf(timeline_, heap(), span, before).epochs;
  std::erase_if(epochs,
                [&](const SearchedEpoch &epoch) { return !(from < epoch.end) || !mayAccess(epoch, onlyWrites); });
  for (SearchedEpoch &epoch : epochs)
    epoch.from = std::max(epoch.from, from);
  return epochs;
}

SavedAccesses Memory::lastWrite(const Span &span, Instant from, Instant before,
                                const AccessCollector::WriteTest &wanted) {
  return lastWriteIn(epochsTouching(span, from, before, true), wanted);
}

SavedAccesses Memory::lastWriteIn(std::vector<SearchedEpoch> epochs, const AccessCollector::WriteTest &wanted) {
  const SearchOptions::Advance advance = options_.progress("epochs searched", 0);
  SavedAccesses last;
  for (size_t count = 1; !epochs.empty(); count = std::min(2 * count, kMostEpochsAtOnce)) {
    std::vector<SearchedEpoch> next;
    for (; next.size() < count && !epochs.empty(); epochs.pop_back())
      if ((last.list.empty() || last.list.front().instant < epochs.back().end) && mayAccess(epochs.back(), true))
        next.push_back(epochs.back());
    std::vector<SavedAccesses> found(next.size());
    support::parallelFor(next.size(), options_.jobs,
                         [&](size_t i) { found[i] = collector_.lastWrite(next[i], wanted); });
    for (size_t i = 0; i < next.size(); ++i) {
      if (!found[i].failure.empty() && (last.list.empty() || last.list.front().instant < next[i].end))
        last.failure = found[i].failure;
      if (!found[i].list.empty() && (last.list.empty() || last.list.front().instant < found[i].list.front().instant))
        last.list = std::move(found[i].list);
    }
    advance(next.size());
  }
  return last;
}

std::vector<std::string> Memory::gapsOf(const Span &span, Instant from, Instant before) const {
  const bool spansProcesses = isShared(timeline_, heap(), span, before);
  std::vector<std::string> gaps;
  for (const uint32_t process :
       spansProcesses ? scopeOf(timeline_, heap(), span, before).processes : std::vector{span.process}) {
    addNew(gaps, timeline_.holes(process, from, before));
    for (const replay::GapEntry &gap : trace().contents().index().recordedGaps)
      if (const std::string_view sentence = missingWriter(gap.definition, from); !sentence.empty())
        if (gap.definition.process == 0 || timeline_.lineage(process, before).contains(gap.definition.process))
          addNew(gaps, {std::string(sentence)});
  }
  return gaps;
}

void Memory::noteFailures(const std::vector<std::string> &sentences) { addNew(failures_, sentences); }

std::vector<std::string> Memory::failures() const {
  std::vector<std::string> all = failures_;
  addNew(all, timeline_.failures());
  addNew(all, heap().failures());
  return all;
}

void addNew(std::vector<std::string> &sentences, const std::vector<std::string> &more) {
  for (const std::string &sentence : more)
    if (std::ranges::find(sentences, sentence) == sentences.end())
      sentences.push_back(sentence);
}

} // namespace memreel::query
