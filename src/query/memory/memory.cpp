#include "query/memory/memory.h"

#include "query/memory/memory_search.h"

#include <algorithm>
#include <fmt/core.h>

namespace memreel::query {
namespace {

/// Asking the index about more than this takes as long as replaying.
constexpr uint64_t kMaxFootprintBytes = 16U << 20;

/// A load after both writes rules out a rival that wrote something else.
void dropBeatenRivals(Piece &piece) {
  if (!piece.last || piece.last->isWrite() || piece.change)
    return;
  std::erase_if(piece.rivals, [&](const SharedTouch &rival) {
    const bool isBeaten = presumablyPrecedes(*rival, *piece.last) && presumablyPrecedes(*piece.write, *piece.last) &&
                          !std::ranges::equal(rival->valueOf(piece.span), piece.last->valueOf(piece.span));
    if (isBeaten && !piece.loser)
      piece.loser = rival;
    return isBeaten;
  });
}

} // namespace

const Piece *Recollection::latest() const {
  const Piece *found = nullptr;
  for (const Piece &piece : pieces)
    if (piece.write && (!found || found->write->instant < piece.write->instant))
      found = &piece;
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

Recollection Memory::recall(const Span &span, Instant before, Detail detail, Instant since) {
  if (span.size > kMaxRecalledBytes)
    throw Error(
        fmt::format("{} bytes are too many to follow at once; ask about at most {}", span.size, kMaxRecalledBytes));
  if (span.size == 0)
    return {};
  Recollection found = Search(*this, span, before, detail, since).run();
  if (timeline_.hasThreads())
    weighChanges(found, before);
  for (Piece &piece : found.pieces) {
    dropBeatenRivals(piece);
    if (!piece.last || piece.last->instant < since)
      continue;
    const auto offset = static_cast<ptrdiff_t>(piece.span.address - span.address);
    std::ranges::copy(piece.last->valueOf(piece.span), found.bytes.begin() + offset);
    std::fill_n(found.seen.begin() + offset, piece.span.size, true);
  }
  return found;
}

std::vector<Stretch> Memory::stretchesTouching(const Span &span, Instant from, Instant before, bool onlyWrites) {
  index();
  std::vector<Stretch> stretches = timeline_.stretches(span.process, before);
  const Use least = onlyWrites ? Use::Written : Use::Steady;
  std::erase_if(stretches, [&](const Stretch &stretch) {
    if (!(from < stretch.end))
      return true;
    const std::optional<Footprint> found = footprint(stretch, span);
    return found && std::ranges::none_of(found->uses, [&](Use use) { return use >= least; });
  });
  return stretches;
}

Touches Memory::lastWrite(const Span &span, Instant from, Instant before,
                          const std::function<bool(const Touch &)> &wanted) {
  const std::vector<Stretch> stretches = stretchesTouching(span, from, before, true);
  const SearchOptions::Advance advance = options_.progress("epochs searched", 0);
  Touches found;
  for (size_t left = stretches.size(); left > 0; --left) {
    const Stretch &stretch = stretches[left - 1];
    if (!(from < stretch.end))
      continue;
    Touches touches = collectLastWrite(timeline_, stretch, span,
                                       [&](const Touch &write) { return !(write.instant < from) && wanted(write); });
    if (!touches.failure.empty())
      found.failure = touches.failure;
    if (!touches.list.empty()) {
      found.list = std::move(touches.list);
      from = found.list.front().instant;
    }
    advance(1);
  }
  return found;
}

} // namespace memreel::query
