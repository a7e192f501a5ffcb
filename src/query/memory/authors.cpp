#include "query/memory/authors.h"

#include "names/within.h"
#include "query/history/history.h"

#include <algorithm>

namespace memreel::query {
namespace {

bool isBlock(const Location &location) {
  return location.place.object && location.place.object->declaration->kind >= names::ObjectKind::Heap;
}

void addRivals(std::vector<Witness> &rivals, const std::vector<SharedTouch> &more) {
  for (const SharedTouch &rival : more)
    if (std::ranges::none_of(rivals,
                             [&](const Witness &known) { return known.touch->position() == rival->position(); }))
      rivals.push_back({rival});
}

void addWrite(std::vector<Authorship> &writes, const Piece &piece) {
  if (writes.empty() || writes.back().write.touch->position() != piece.write->position() ||
      writes.back().span.last() + 1 != piece.span.address) {
    writes.emplace_back().span = {piece.span.process, piece.span.address, 0};
    writes.back().write = {piece.write};
  }
  Authorship &part = writes.back();
  part.span.size += piece.span.size;
  for (uint64_t at = piece.span.address; at - piece.span.address < piece.span.size; ++at) {
    part.before.push_back(piece.previous ? piece.previous->byteAt(at) : 0);
    part.sawBefore.push_back(piece.previous != nullptr);
  }
  if (!piece.change)
    addRivals(part.rivals, piece.rivals);
  if (piece.loser)
    std::tie(part.loser.touch, part.decidedBy.touch) = std::tie(piece.loser, piece.last);
}

void addChange(std::vector<UntracedChange> &changes, const Piece &piece) {
  const Change &change = *piece.change;
  if (changes.empty() || changes.back().after.touch != change.after || changes.back().seenBy.touch != change.seenBy ||
      changes.back().span.last() + 1 != piece.span.address)
    changes.push_back({{piece.span.process, piece.span.address, 0}, {change.after}, {change.seenBy}, {}});
  changes.back().span.size += piece.span.size;
  addRivals(changes.back().rivals, piece.rivals);
}

/// What the bytes' earlier owner left there is neither a value before nor something to have changed.
void forgetEarlierOwner(Piece &piece, Instant born) {
  if (piece.previous && piece.previous->instant < born && !(piece.write->instant < born))
    piece.previous = nullptr;
  if (piece.change && piece.change->after->instant < born)
    piece.change.reset();
}

void sortOut(Authors &authors, const Lifetime &lifetime, size_t top) {
  for (Piece &piece : authors.contents.pieces) {
    forgetEarlierOwner(piece, lifetime.born);
    if (piece.change)
      addChange(authors.changes, piece);
    if (piece.write)
      addWrite(authors.writes, piece);
    else if (!authors.unwritten.empty() && authors.unwritten.back().last() + 1 == piece.span.address)
      authors.unwritten.back().size += piece.span.size;
    else
      authors.unwritten.push_back(piece.span);
  }
  std::ranges::sort(authors.writes, [](const Authorship &left, const Authorship &right) {
    return std::tie(right.write.touch->instant, left.span.address) <
           std::tie(left.write.touch->instant, right.span.address);
  });
  std::ranges::sort(authors.changes, [](const UntracedChange &left, const UntracedChange &right) {
    return std::tie(right.seenBy.touch->instant, left.span.address) <
           std::tie(left.seenBy.touch->instant, right.span.address);
  });
  authors.moreWrites = authors.writes.size() - std::min(top, authors.writes.size());
  authors.writes.resize(authors.writes.size() - authors.moreWrites);
  authors.moreChanges = authors.changes.size() - std::min(top, authors.changes.size());
  authors.changes.resize(authors.changes.size() - authors.moreChanges);
  for (Authorship &part : authors.writes) {
    part.precedesObject = part.write.touch->instant < lifetime.born;
    part.followsRelease = !(part.write.touch->instant < lifetime.released);
  }
}

void addStacks(const Trace &trace, Authors &authors, unsigned jobs) {
  std::vector<Witness *> witnesses;
  for (Authorship &part : authors.writes) {
    witnesses.insert(witnesses.end(), {&part.write, &part.loser});
    for (Witness &rival : part.rivals)
      witnesses.push_back(&rival);
  }
  for (UntracedChange &change : authors.changes) {
    witnesses.insert(witnesses.end(), {&change.after, &change.seenBy});
    for (Witness &rival : change.rivals)
      witnesses.push_back(&rival);
  }
  for (Witness *witness : witnesses)
    if (witness->touch && witness->touch->stack)
      witness->stack = *witness->touch->stack;
  std::erase_if(witnesses, [](const Witness *witness) { return !witness->touch || witness->touch->stack; });
  std::vector<Position> positions(witnesses.size());
  std::ranges::transform(witnesses, positions.begin(),
                         [](const Witness *witness) { return witness->touch->position(); });
  std::vector<CallStack> stacks = stacksAt(trace, positions, jobs);
  for (size_t i = 0; i < witnesses.size(); ++i)
    witnesses[i]->stack = std::move(stacks[i]);
}

/// Setting a bit-field writes its neighbours' bits too, with the values that they had.
Instant skipWritesToOtherBits(Memory &memory, const Location &location, Instant before, Authors &authors) {
  std::optional<Position> changed;
  uint64_t since = 0;
  const auto take = [&](const HistoryEntry &entry) {
    if (entry.changesBits) {
      changed = entry.access.position;
      since = 0;
    } else if (entry.access.isWrite()) {
      ++since;
    }
    return true;
  };
  tellHistory(memory, location, {.before = before}, {take, {}});
  if (!changed || since == 0)
    return before;
  const Instant after = memory.timeline().after(changed);
  const Recollection then = memory.recall(location.span(), after);
  // Bits that were first seen by a load may have been set, to the value that they had, by any write since.
  if (!then.latest() && std::ranges::none_of(then.pieces, [](const Piece &piece) { return piece.change.has_value(); }))
    return before;
  authors.narrowedTo = changed;
  authors.writesToOtherBits = since;
  return after;
}

} // namespace

Authors findAuthors(const names::Names &names, Memory &memory, const Location &location, const AuthorOptions &options) {
  const Lifetime lifetime = lifetimeOf(memory.timeline(), location);
  Instant before = location.isAddress ? location.at : std::min(location.at, lifetime.reused);
  Authors authors;
  authors.span = location.span();

  const bool isHuge = authors.span.size > Memory::kMaxRecalledBytes;
  if (isHuge || !options.filters.selectsEveryKind() || kStart < options.from) {
    Filter filter(options.filters);
    const Touches last = memory.lastWrite(authors.span, options.from, before,
                                          [&](const Touch &write) { return filter.matches(write.access()); });
    if (last.list.empty()) {
      authors.contents.doubts = memory.timeline().holes(authors.span.process, options.from, before);
      if (!last.failure.empty())
        authors.contents.doubts.push_back(last.failure);
      return authors;
    }
    const Touch &write = last.list.front();
    if (isHuge)
      authors.span = authors.span.within(write.address, write.bytes.size());
    if (!options.filters.selectsEveryKind()) {
      before = write.instant.next();
      authors.narrowedTo = write.position();
    }
  } else if (location.place.bitSize != 0) {
    before = skipWritesToOtherBits(memory, location, before, authors);
  }

  authors.contents = memory.recall(authors.span, before, Detail::ValueBefore, lifetime.born);
  sortOut(authors, lifetime, options.top);
  for (Authorship &part : authors.writes) {
    const Span whole = part.write.touch->span();
    part.followsRelease &= isBlock(location);
    if (whole.address >= location.place.address && whole.last() <= location.span().last())
      continue;
    const std::optional<names::Object> &object = location.place.object;
    const bool startsInObject = object && whole.address - object->address < object->size && !part.precedesObject;
    part.target = startsInObject
                      ? describeWithin(names, *object, whole.address, whole.size)
                      : names.describe(whole.process, whole.address, whole.size, part.write.touch->position());
  }
  addStacks(memory.trace(), authors, options.jobs);
  return authors;
}

} // namespace memreel::query
