#include "query/selection.h"

#include "scan/cursor.h"

#include <algorithm>
#include <fmt/core.h>
#include <set>

namespace memreel::query {
namespace {

struct Bound {
  Position position;
  const Mark *mark = nullptr;
};

/// Of several marks with the name, takes the first, or the first that follows `after`.
Bound resolve(const Trace &trace, const std::string &text, std::string_view option, const Mark *after) {
  if (std::optional<Position> position = Position::parse(text)) {
    if (std::ranges::find(trace.streams(), position->stream, &Stream::id) == trace.streams().end())
      throw Error(fmt::format("{} {} is not in this trace; take a position from `memreel dump`", option, text));
    return {*position};
  }
  const Mark *found = nullptr;
  for (const Mark &mark : trace.marks())
    if (mark.name == text && (!found || (after && found <= after && &mark > after)))
      found = &mark;
  if (!found)
    throw Error(fmt::format("{} '{}' is neither a position, such as 1:200, nor a mark; `memreel info` lists the marks",
                            option, text));
  return {found->position, found};
}

/// For looking ahead. A failure is reported when reading gets there.
const Access *nextIntact(Cursor &cursor) {
  while (true) {
    try {
      return cursor.next();
    } catch (const Error &) {
      continue;
    }
  }
}

} // namespace

bool Filter::matches(const Access &access, const Cursor *cursor) {
  return scan::Filter::matches(access, cursor ? cursor->source().walker()->instant()
                                              : Instant{kNoStamp, access.position.stream, access.position.tick});
}

Range rangeOf(const Timeline &timeline, const FilterOptions &options) {
  return timeline.resolveRange(options.from, options.to);
}

Selection::Selection(const Trace &trace, const FilterOptions &options) : trace_(trace), options_(options) {
  std::set<uint32_t> withEpochs;
  for (const Epoch &epoch : trace.epochs())
    withEpochs.insert(epoch.stream);
  std::set<uint32_t> involved;
  Filter filter(options);
  for (const Stream &stream : trace.streams())
    if (withEpochs.contains(stream.id) && filter.matchesThread(stream.pid, stream.thread))
      involved.insert(stream.id);
  empty_ = involved.empty();

  Bound from;
  if (options.from) {
    from = resolve(trace, *options.from, "--from", nullptr);
    from_ = from.position;
    involved.insert(from.position.stream);
  }
  if (options.to) {
    Bound to = resolve(trace, *options.to, "--to", from.mark);
    end_ = to.position;
    endIncluded_ = !to.mark; // a mark stands just before the access at its tick
    involved.insert(to.position.stream);
  }
  if (involved.size() == 1)
    onlyStream_ = *involved.begin();
  else if (end_ && !empty_)
    findEnd(*end_, endIncluded_);
}

void Selection::findEnd(Position to, bool included) {
  end_.reset();
  Cursor rest = trace_.read(to);
  const Access *first = nextIntact(rest);
  if (!first)
    return;
  end_ = first->position;
  endIncluded_ = included && end_ == to;
  if (!from_)
    return;
  // Only replay tells which of two moments in different streams comes first.
  Cursor range = trace_.read(*from_);
  const Access *access = nextIntact(range);
  while (access && access->position.stream != end_->stream)
    access = nextIntact(range);
  empty_ = !access || access->position.tick > end_->tick;
}

void Selection::forEachPart(const std::function<void(size_t, Reader &)> &work, unsigned jobs) const {
  auto read = [&](size_t part) {
    Reader reader(*this, onlyStream_ ? &trace_.epochs()[part] : nullptr);
    work(part, reader);
  };
  if (onlyStream_)
    trace_.forEachEpoch(read, jobs);
  else
    read(0);
}

Selection::Reader::Reader(const Selection &selection, const Epoch *epoch)
    : selection_(selection), epoch_(epoch), filter_(selection.options_) {
  done_ = selection.empty_ || (epoch && ((selection.onlyStream_ && epoch->stream != selection.onlyStream_) ||
                                         (selection.from_ && epoch->endTick <= selection.from_->tick) ||
                                         (selection.end_ && epoch->firstTick > selection.end_->tick)));
}

Cursor &Selection::Reader::cursor() {
  const Trace &trace = selection_.trace_;
  if (!cursor_)
    cursor_ = epoch_ ? trace.read(*epoch_) : selection_.from_ ? trace.read(*selection_.from_) : trace.read();
  return *cursor_;
}

const Access *Selection::Reader::nextInRange() {
  const std::optional<Position> &from = selection_.from_;
  const std::optional<Position> &end = selection_.end_;
  while (const Access *access = cursor_->next()) {
    const Position &at = access->position;
    if (end) {
      bool isEnd = at == *end;
      if (isEnd ? !selection_.endIncluded_ : reachedEnd_ || (at.stream == end->stream && at.tick > end->tick))
        break;
      reachedEnd_ = isEnd;
    }
    if ((!epoch_ || !from || at.tick >= from->tick) && filter_.matches(*access, &*cursor_))
      return access;
  }
  done_ = true;
  return nullptr;
}

const Access *Selection::Reader::next() {
  while (!done_) {
    try {
      if (!cursor_)
        cursor();
      return nextInRange();
    } catch (const Error &error) {
      failures_.emplace_back(error.what());
      done_ = !cursor_; // a cursor goes on with the next epoch
    }
  }
  return nullptr;
}

} // namespace memreel::query
