#include "query/memory/memory_search.h"

#include "support/scheduler.h"

#include <algorithm>
#include <set>

namespace memreel::query {
namespace {

constexpr size_t kMaxEpochsAtOnce = 64;
constexpr uint64_t kEffortOfListing = 100;

/// Each thread's last write to the byte, out of `racing`, which is sorted latest first.
std::vector<const SavedAccess *> racingWritesTo(uint64_t address, const std::vector<const SavedAccess *> &racing) {
  std::vector<const SavedAccess *> racingWrites;
  std::set<uint32_t> threads;
  for (const SavedAccess *other : racing)
    if (other->span().overlaps(address, 1) && threads.insert(other->stream->thread).second)
      racingWrites.push_back(other);
  return racingWrites;
}

} // namespace

Memory::Search::Search(Memory &memory, const Span &span, Instant before, Detail detail, Instant since)
    : memory_(memory), span_(span), before_(before), detail_(detail), since_(since), histories_(span.size) {}

MemoryState Memory::Search::find() {
  memory_.index();
  unread_ = scopeOf(memory_.timeline_, memory_.heap(), span_, before_).epochs;
  memory_.effort_ += kEffortOfListing * unread_.size();
  const SearchOptions::Advance advance = memory_.options_.progress("epochs searched", 0);
  for (size_t count = 1;; count = std::min(2 * count, std::max(kMaxEpochsAtOnce, read_.size() / 4))) {
    const std::vector<SearchedEpoch> next = chooseNext(count);
    if (next.empty())
      break;
    replay(next);
    rebuildHistories();
    advance(next.size());
  }
  return finish();
}

MemoryState Memory::Search::among(std::vector<SavedAccess> accesses) {
  std::map<uint32_t, SavedAccesses> byStream;
  for (SavedAccess &access : accesses)
    byStream[access.instant.stream].list.push_back(std::move(access));
  for (auto &[stream, own] : byStream)
    read_.emplace_back(SearchedEpoch{{.start = own.list.front().instant, .end = {}, .before = before_}, span_},
                       std::move(own));
  rebuildHistories();
  return finish();
}

MemoryState Memory::Search::finish() {
  widenChanges();
  MemoryState found{makeRuns(), std::vector<uint8_t>(span_.size), std::vector<bool>(span_.size), {}};
  Instant oldest = kEnd;
  for (const ByteHistory &history : histories_)
    oldest = std::min(oldest, history.write ? history.write->instant : since_);
  found.doubts = memory_.gapsOf(span_, oldest, before_);
  for (const auto &[epoch, accesses] : read_)
    if (!accesses.failure.empty() && oldest < epoch.end)
      found.doubts.push_back(accesses.failure);
  return found;
}

std::vector<SearchedEpoch> Memory::Search::chooseNext(size_t count) {
  std::map<Need, std::vector<size_t>> needed; // the latest first
  for (size_t i = unread_.size(); i-- > 0 && needed[Need::Changes].size() < count;)
    needed[needFor(unread_[i])].push_back(i);
  std::ranges::reverse(needed[Need::FirstWithValue]);
  for (const Need need : {Need::Changes, Need::LastWithValue, Need::FirstWithValue}) {
    std::vector<size_t> &chosen = needed[need];
    if (chosen.empty())
      continue;
    // The first of several epochs that saw one value mostly makes the others needless.
    chosen.resize(std::min(chosen.size(), need == Need::Changes ? count : (count + 3) / 4));
    std::ranges::sort(chosen, std::greater());
    std::vector<SearchedEpoch> next;
    for (const size_t i : chosen) {
      next.push_back(unread_[i]);
      unread_.erase(unread_.begin() + static_cast<ptrdiff_t>(i));
    }
    return next;
  }
  return {};
}

Memory::Search::Need Memory::Search::needFor(const SearchedEpoch &epoch) {
  if (std::ranges::none_of(histories_, [&](const ByteHistory &history) { return mayChange(history, epoch); }))
    return Need::None;
  const std::optional<Footprint> footprint = epoch.span.size == span_.size ? memory_.footprint(epoch) : std::nullopt;
  if (!footprint)
    return Need::Changes;
  Need need = Need::None;
  for (size_t i = 0; i < span_.size && need != Need::Changes; ++i) {
    if (footprint->uses[i] == ByteUse::Steady)
      need = std::max(need, needForSteady(histories_[i], epoch, span_.address + i, footprint->values[i]));
    else if (footprint->uses[i] != ByteUse::None && mayChange(histories_[i], epoch))
      need = Need::Changes;
  }
  return need;
}

bool Memory::Search::mayChange(const ByteHistory &history, const SearchedEpoch &epoch) const {
  const SavedAccess *oldest = detail_ == Detail::ValueBefore ? history.previous : history.write;
  if (!oldest || oldest->instant < epoch.end)
    return true;
  // Another thread's earlier write may race with the last one.
  return epoch.end.stream != history.write->instant.stream && epoch.end.stamp >= history.write->acquiredIn;
}

Memory::Search::Need Memory::Search::needForSteady(const ByteHistory &history, const SearchedEpoch &epoch,
                                                   uint64_t address, uint8_t value) const {
  const auto endsAfter = [&](const SavedAccess *access) { return !access || access->instant < epoch.end; };
  if (!history.last)
    return Need::LastWithValue;
  if (detail_ == Detail::ValueBefore && history.write && epoch.start < history.write->instant &&
      endsAfter(history.previous) && (!history.previous || history.previous->byteAt(address) != value))
    return Need::LastWithValue;
  if (!endsAfter(history.changedAfter ? history.changedAfter : history.write))
    return Need::None;
  if (value != history.last->byteAt(address))
    return Need::LastWithValue;
  if (history.changeSeenBy && epoch.start < history.changeSeenBy->instant)
    return Need::FirstWithValue;
  // A later load may decide a race, or be the only sign that the value outlived `since_`.
  const bool wantsLater = memory_.timeline_.hasThreads() && history.last == history.write;
  const bool wantsSince = history.last->instant < since_ && since_ < epoch.end;
  return (wantsLater && endsAfter(history.last)) || wantsSince ? Need::LastWithValue : Need::None;
}

void Memory::Search::replay(const std::vector<SearchedEpoch> &epochs) {
  const size_t first = read_.size();
  read_.resize(first + epochs.size());
  support::parallelFor(epochs.size(), memory_.options_.jobs,
                       [&](size_t i) { read_[first + i] = {epochs[i], memory_.collector_.significant(epochs[i])}; });
  for (const auto &[epoch, accesses] : std::span(read_).subspan(first)) {
    memory_.effort_ += AccessLog::effortOf(epoch);
    if (accesses.lastStamp)
      memory_.timeline_.setLastStamp(epoch.epoch, *accesses.lastStamp);
  }
}

void Memory::Search::rebuildHistories() {
  std::vector<const SavedAccess *> inOrder;
  for (const auto &[epoch, accesses] : read_)
    for (const SavedAccess &access : accesses.list)
      inOrder.push_back(&access);
  std::ranges::sort(inOrder, std::less(), &SavedAccess::instant);
  histories_.assign(span_.size, {});
  for (const SavedAccess *access : inOrder) {
    const Span part = span_.within(access->address, access->bytes.size());
    for (uint64_t address = part.address; address - part.address < part.size; ++address) {
      ByteHistory &history = histories_[address - span_.address];
      if (access->isWrite())
        history = {
            .write = access, .previous = detail_ == Detail::ValueBefore ? history.last : nullptr, .last = access};
      else if (access->uncertain && history.last)
        continue; // its value is only the replay's guess
      else if (history.last && history.last->byteAt(address) != access->byteAt(address))
        history = {history.write, history.previous, access, history.last, access};
      else if (!access->uncertain)
        history.last = access;
    }
  }
}

/// Of the bytes that a load found changed, some may have the same value as before by chance. They go with their
/// neighbours if all lie in one write and one load. Which other accesses showed their values must not matter, since
/// the index lets a search skip those.
void Memory::Search::widenChanges() {
  const auto spread = [this](size_t from, size_t to) {
    const ByteHistory &changed = histories_[from];
    ByteHistory &other = histories_[to];
    const auto covers = [&](const SavedAccess *access) { return access->span().overlaps(span_.address + to, 1); };
    if (!changed.changeSeenBy || changed.write != other.write || !covers(changed.changedAfter) ||
        !covers(changed.changeSeenBy) ||
        (other.changeSeenBy && changed.changeSeenBy->instant < other.changeSeenBy->instant))
      return;
    other.changedAfter = changed.changedAfter;
    other.changeSeenBy = changed.changeSeenBy;
  };
  for (size_t i = 1; i < span_.size; ++i)
    spread(i - 1, i);
  for (size_t i = span_.size - 1; i > 0; --i)
    spread(i, i - 1);
}

/// The earlier writes that have no order against this one, the latest first.
std::vector<const SavedAccess *> Memory::Search::racingWith(const SavedAccess *write) const {
  std::vector<const SavedAccess *> racing;
  if (!write || !memory_.timeline_.hasThreads())
    return racing;
  for (const auto &[epoch, accesses] : read_) {
    if (epoch.start.stream == write->instant.stream)
      continue;
    auto other = std::ranges::lower_bound(accesses.list, write->instant, std::less(), &SavedAccess::instant);
    for (; other != accesses.list.begin() && !memory_.presumablyPrecedes(other[-1], *write); --other)
      if (other[-1].isWrite())
        racing.push_back(&other[-1]);
  }
  std::ranges::sort(racing,
                    [](const SavedAccess *left, const SavedAccess *right) { return right->instant < left->instant; });
  return racing;
}

std::vector<ByteRun> Memory::Search::makeRuns() {
  std::vector<ByteRun> runs;
  std::vector<const SavedAccess *> racing;
  std::vector<const SavedAccess *> lastRacingWrites;
  for (size_t i = 0; i < span_.size; ++i) {
    const ByteHistory &history = histories_[i];
    if (i == 0 || history.write != histories_[i - 1].write)
      racing = racingWith(history.write);
    const std::vector<const SavedAccess *> racingWrites = racingWritesTo(span_.address + i, racing);
    if (i > 0 && history == histories_[i - 1] && racingWrites == lastRacingWrites) {
      ++runs.back().span.size;
      continue;
    }
    ByteRun &run = runs.emplace_back();
    run.span = {span_.process, span_.address + i, 1};
    run.write = share(history.write);
    run.previous = share(history.previous);
    run.last = share(history.last);
    if (history.changeSeenBy)
      run.change = Change{share(history.changedAfter), share(history.changeSeenBy)};
    for (const SavedAccess *other : racingWrites)
      run.racingWrites.push_back(share(other));
    lastRacingWrites = racingWrites;
  }
  return runs;
}

SharedAccess Memory::Search::share(const SavedAccess *access) {
  SharedAccess &shared = shared_[access];
  if (access && !shared)
    shared = std::make_shared<const SavedAccess>(*access);
  return shared;
}

} // namespace memreel::query
