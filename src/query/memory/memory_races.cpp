// A load that disagrees with the access before it has not always met untraced code: racing accesses are merged in an
// order that need not be the one in which they happened.
#include "query/census.h"
#include "query/memory/memory.h"
#include "query/memory/touch_collector.h"

#include <algorithm>
#include <fmt/core.h>

namespace memreel::query {
namespace {

bool covers(const Touch &touch, const Span &span) {
  return touch.span().overlaps(span.address, 1) && touch.span().overlaps(span.last(), 1);
}

bool agree(const Touch &left, const Touch &right, const Span &span) {
  return covers(left, span) && covers(right, span) && std::ranges::equal(left.valueOf(span), right.valueOf(span));
}

bool shareChange(const Piece &left, const Piece &right) {
  return left.change && right.change && left.change->after == right.change->after &&
         left.change->seenBy == right.change->seenBy && left.write == right.write && left.rivals == right.rivals;
}

/// Each change that is weighed takes a replay, so a short trace affords more of them.
size_t changesWorthWeighing(const Trace &trace) {
  constexpr uint64_t kAffordableTicks = 1U << 28;
  return std::clamp<uint64_t>(kAffordableTicks / (countTicks(trace) + 1), 16, 256);
}

} // namespace

/// For each stream, its last write that has the load's value and is not known to have come after the load.
std::vector<SharedTouch> Memory::writesThatFit(const Span &span, const Change &change) {
  const Touch &load = *change.seenBy;
  std::vector<SharedTouch> found;
  std::vector<Stretch> stretches = stretchesTouching(span, kStart, std::max(Instant{load.doneBy}, load.instant), true);
  std::ranges::reverse(stretches);
  for (const Stretch &stretch : stretches) {
    const auto isOfStream = [&](const SharedTouch &write) { return write->instant.stream == stretch.start.stream; };
    if ((!stretch.endsStream && stretch.end < change.after->instant) || std::ranges::any_of(found, isOfStream))
      continue;
    const Touches writes = collectLastWrite(timeline_, stretch, span, [&](const Touch &write) {
      return agree(write, load, span) && !surelyPrecedes(load, write);
    });
    if (!writes.list.empty())
      found.push_back(std::make_shared<const Touch>(writes.list.front()));
  }
  return found;
}

void Memory::weighChanges(Recollection &found, Instant before) {
  size_t weighed = 0;
  for (auto first = found.pieces.begin(), end = first; first != found.pieces.end(); first = end) {
    end = std::find_if(first + 1, found.pieces.end(), [&](const Piece &next) { return !shareChange(*first, next); });
    if (!first->change)
      continue;
    if (weighed == changesWorthWeighing(trace())) {
      found.doubts.push_back(
          fmt::format("only the first {} changes were checked for racing writes; ask about fewer bytes", weighed));
      return;
    }
    ++weighed;
    weighTogether({first, end}, before);
  }
}

/// A write explains a change only if it fits all of its bytes.
void Memory::weighTogether(std::span<Piece> pieces, Instant before) {
  Piece whole = std::ranges::max(pieces, std::less(), [](const Piece &piece) { return piece.last->instant; });
  whole.span.address = pieces.front().span.address;
  whole.span.size = pieces.back().span.last() - whole.span.address + 1;
  const SharedTouch last = whole.last;
  weighChange(whole, before);
  for (Piece &piece : pieces) {
    if (whole.write != piece.write)
      piece.previous = nullptr;
    if (whole.last != last)
      piece.last = whole.last;
    piece.write = whole.write;
    piece.change = whole.change;
    piece.rivals = whole.rivals;
    piece.loser = whole.loser;
  }
}

void Memory::weighChange(Piece &piece, Instant before) {
  const Change change = *piece.change;
  const Touch &load = *change.seenBy;
  const auto isOverwritten = [&](const Touch &write, auto precedes) {
    return precedes(write, *change.after) || (piece.write && precedes(write, *piece.write));
  };

  // The load may have come before the last write, whatever their order in the trace.
  if (piece.write && !presumablyPrecedes(*piece.write, load) && !agree(*piece.write, load, piece.span)) {
    piece.change.reset();
    if (before.stream != load.instant.stream && !presumablyPrecedes(*piece.write, *piece.last)) {
      piece.last = piece.write;
      return;
    }
    // The question is about the loading thread, which had not seen the write yet.
    const SharedTouch late = piece.write;
    const Recollection earlier = recall(piece.span, late->instant);
    if (const Piece *source = earlier.latest(); source && agree(*source->write, load, piece.span)) {
      piece.write = source->write;
      piece.loser = late;
      piece.rivals.clear();
      return;
    }
    piece.change = change;
  }

  std::vector<SharedTouch> racing;
  std::vector<SharedTouch> possible;
  for (const SharedTouch &write : writesThatFit(piece.span, change)) {
    if (!isOverwritten(*write, presumablyPrecedes) && !presumablyPrecedes(load, *write))
      racing.push_back(write);
    else if (!isOverwritten(*write, surelyPrecedes))
      possible.push_back(write);
  }
  if (racing.empty()) {
    piece.rivals = possible;
    return;
  }
  piece.change.reset();
  if (!piece.write || piece.write->position() != racing.front()->position()) {
    piece.loser = piece.write;
    piece.write = racing.front();
    piece.rivals.assign(racing.begin() + 1, racing.end());
  }
}

} // namespace memreel::query
