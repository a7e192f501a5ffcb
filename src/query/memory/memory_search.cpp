#include "query/memory/memory_search.h"

#include "query/parallel.h"

#include <algorithm>
#include <set>

namespace memreel::query {
namespace {

constexpr size_t kMaxEpochsAtOnce = 64;

/// Of the racing writes, which come latest first, each thread's last to the byte.
std::vector<const Touch *> rivalsFor(uint64_t address, const std::vector<const Touch *> &racing) {
  std::vector<const Touch *> rivals;
  std::set<uint32_t> threads;
  for (const Touch *other : racing)
    if (other->span().overlaps(address, 1) && threads.insert(other->stream->thread).second)
      rivals.push_back(other);
  return rivals;
}

} // namespace

Memory::Search::Search(Memory &memory, const Span &span, Instant before, Detail detail, Instant since)
    : memory_(memory), span_(span), before_(before), detail_(detail), since_(since), stories_(span.size) {
  memory.index();
  unread_ = memory.timeline_.stretches(span.process, before);
}

Recollection Memory::Search::run() {
  const SearchOptions::Advance advance = memory_.options_.progress("epochs searched", 0);
  for (size_t count = 1;; count = std::min(2 * count, kMaxEpochsAtOnce)) {
    const std::vector<Stretch> next = chooseNext(count);
    if (next.empty())
      break;
    replay(next);
    tellStories();
    advance(next.size());
  }
  widenChanges();

  Recollection found{makePieces(), std::vector<uint8_t>(span_.size), std::vector<bool>(span_.size), {}};
  Instant oldest = kEnd;
  for (const Story &story : stories_)
    oldest = std::min(oldest, story.write ? story.write->instant : since_);
  found.doubts = memory_.timeline_.holes(span_.process, oldest, before_);
  for (const auto &[stretch, touches] : read_)
    if (!touches.failure.empty() && oldest < stretch.end)
      found.doubts.push_back(touches.failure);
  return found;
}

std::vector<Stretch> Memory::Search::chooseNext(size_t count) {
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
    std::vector<Stretch> next;
    for (const size_t i : chosen) {
      next.push_back(unread_[i]);
      unread_.erase(unread_.begin() + static_cast<ptrdiff_t>(i));
    }
    return next;
  }
  return {};
}

Memory::Search::Need Memory::Search::needFor(const Stretch &stretch) {
  if (std::ranges::none_of(stories_, [&](const Story &story) { return mayChange(story, stretch); }))
    return Need::None;
  const std::optional<Footprint> footprint = memory_.footprint(stretch, span_);
  if (!footprint)
    return Need::Changes;
  Need need = Need::None;
  for (size_t i = 0; i < span_.size && need != Need::Changes; ++i) {
    if (footprint->uses[i] == Use::Steady)
      need = std::max(need, needForSteady(stories_[i], stretch, span_.address + i, footprint->values[i]));
    else if (footprint->uses[i] != Use::None && mayChange(stories_[i], stretch))
      need = Need::Changes;
  }
  return need;
}

bool Memory::Search::mayChange(const Story &story, const Stretch &stretch) const {
  const Touch *oldest = detail_ == Detail::ValueBefore ? story.previous : story.write;
  if (!oldest || oldest->instant < stretch.end)
    return true;
  // Another thread's earlier write may be a rival.
  return stretch.end.stream != story.write->instant.stream && stretch.end.stamp >= story.write->acquiredIn;
}

Memory::Search::Need Memory::Search::needForSteady(const Story &story, const Stretch &stretch, uint64_t address,
                                                   uint8_t value) const {
  const auto endsAfter = [&](const Touch *touch) { return !touch || touch->instant < stretch.end; };
  if (!story.last)
    return Need::LastWithValue;
  if (detail_ == Detail::ValueBefore && story.write && stretch.start < story.write->instant &&
      endsAfter(story.previous) && (!story.previous || story.previous->byteAt(address) != value))
    return Need::LastWithValue;
  if (!endsAfter(story.changedAfter ? story.changedAfter : story.write))
    return Need::None;
  if (value != story.last->byteAt(address))
    return Need::LastWithValue;
  if (story.changeSeenBy && stretch.start < story.changeSeenBy->instant)
    return Need::FirstWithValue;
  // A later load may decide a race, or be the only sign that the value outlived `since_`.
  const bool wantsLater = memory_.timeline_.hasThreads() && story.last == story.write;
  const bool wantsSince = story.last->instant < since_ && since_ < stretch.end;
  return (wantsLater && endsAfter(story.last)) || wantsSince ? Need::LastWithValue : Need::None;
}

void Memory::Search::replay(const std::vector<Stretch> &stretches) {
  const size_t first = read_.size();
  read_.resize(first + stretches.size());
  inParallel(memory_.trace(), stretches.size(), memory_.options_.jobs, [&](size_t i) {
    read_[first + i] = {stretches[i], collectTouches(memory_.timeline_, stretches[i], span_)};
  });
}

void Memory::Search::tellStories() {
  std::vector<const Touch *> inOrder;
  for (const auto &[stretch, touches] : read_)
    for (const Touch &touch : touches.list)
      inOrder.push_back(&touch);
  std::ranges::sort(inOrder, std::less(), &Touch::instant);
  stories_.assign(span_.size, {});
  for (const Touch *touch : inOrder) {
    const Span part = span_.within(touch->address, touch->bytes.size());
    for (uint64_t address = part.address; address - part.address < part.size; ++address) {
      Story &story = stories_[address - span_.address];
      if (touch->isWrite())
        story = {.write = touch, .previous = detail_ == Detail::ValueBefore ? story.last : nullptr, .last = touch};
      else if (touch->uncertain && story.last)
        continue; // its value is only the replay's guess
      else if (story.last && story.last->byteAt(address) != touch->byteAt(address))
        story = {story.write, story.previous, touch, story.last, touch};
      else if (!touch->uncertain)
        story.last = touch;
    }
  }
}

/// Of the bytes that a load found changed, some may have the same value as before by chance. They go with their
/// neighbours if all lie in one write and one load. Which other accesses showed their values must not matter, since
/// the index lets a search skip those.
void Memory::Search::widenChanges() {
  const auto spread = [this](size_t from, size_t to) {
    const Story &changed = stories_[from];
    Story &other = stories_[to];
    const auto covers = [&](const Touch *touch) { return touch->span().overlaps(span_.address + to, 1); };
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
std::vector<const Touch *> Memory::Search::racingWith(const Touch *write) const {
  std::vector<const Touch *> racing;
  if (!write || !memory_.timeline_.hasThreads())
    return racing;
  for (const auto &[stretch, touches] : read_) {
    if (stretch.start.stream == write->instant.stream)
      continue;
    auto other = std::ranges::lower_bound(touches.list, write->instant, std::less(), &Touch::instant);
    for (; other != touches.list.begin() && !presumablyPrecedes(other[-1], *write); --other)
      if (other[-1].isWrite())
        racing.push_back(&other[-1]);
  }
  std::ranges::sort(racing, [](const Touch *left, const Touch *right) { return right->instant < left->instant; });
  return racing;
}

std::vector<Piece> Memory::Search::makePieces() {
  std::vector<Piece> pieces;
  std::vector<const Touch *> racing;
  std::vector<const Touch *> lastRivals;
  for (size_t i = 0; i < span_.size; ++i) {
    const Story &story = stories_[i];
    if (i == 0 || story.write != stories_[i - 1].write)
      racing = racingWith(story.write);
    const std::vector<const Touch *> rivals = rivalsFor(span_.address + i, racing);
    if (i > 0 && story == stories_[i - 1] && rivals == lastRivals) {
      ++pieces.back().span.size;
      continue;
    }
    Piece &piece = pieces.emplace_back();
    piece.span = {span_.process, span_.address + i, 1};
    piece.write = share(story.write);
    piece.previous = share(story.previous);
    piece.last = share(story.last);
    if (story.changeSeenBy)
      piece.change = Change{share(story.changedAfter), share(story.changeSeenBy)};
    for (const Touch *rival : rivals)
      piece.rivals.push_back(share(rival));
    lastRivals = rivals;
  }
  return pieces;
}

SharedTouch Memory::Search::share(const Touch *touch) {
  SharedTouch &shared = shared_[touch];
  if (touch && !shared)
    shared = std::make_shared<const Touch>(*touch);
  return shared;
}

} // namespace memreel::query
