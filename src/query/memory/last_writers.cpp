#include "query/memory/last_writers.h"

#include "names/within.h"
#include "query/history/history.h"
#include "scan/stacks.h"

#include <algorithm>

namespace memreel::query {
namespace {

bool isBlock(const Location &location) {
  return location.place.object && location.place.object->declaration->kind >= names::ObjectKind::Heap;
}

void addRacingWrites(std::vector<AccessWithStack> &racingWrites, const std::vector<SharedAccess> &more) {
  for (const SharedAccess &racing : more)
    if (std::ranges::none_of(
            racingWrites, [&](const AccessWithStack &known) { return known.access->position() == racing->position(); }))
      racingWrites.push_back({racing});
}

void addWrite(std::vector<LastWrite> &writes, const ByteRun &run) {
  if (writes.empty() || writes.back().write.access->position() != run.write->position() ||
      writes.back().span.last() + 1 != run.span.address) {
    writes.emplace_back().span = {run.span.process, run.span.address, 0};
    writes.back().write = {run.write};
  }
  LastWrite &part = writes.back();
  part.span.size += run.span.size;
  for (uint64_t at = run.span.address; at - run.span.address < run.span.size; ++at) {
    part.before.push_back(run.previous ? run.previous->byteAt(at) : 0);
    part.sawBefore.push_back(run.previous != nullptr);
  }
  if (!run.change)
    addRacingWrites(part.racingWrites, run.racingWrites);
  if (run.loser)
    std::tie(part.loser.access, part.decidedBy.access) = std::tie(run.loser, run.last);
}

void addChange(std::vector<UntracedChange> &changes, const ByteRun &run) {
  const Change &change = *run.change;
  if (changes.empty() || changes.back().after.access != change.after || changes.back().seenBy.access != change.seenBy ||
      changes.back().span.last() + 1 != run.span.address)
    changes.push_back({{run.span.process, run.span.address, 0}, {change.after}, {change.seenBy}, {}, {}});
  changes.back().span.size += run.span.size;
  addRacingWrites(changes.back().racingWrites, run.racingWrites);
}

/// What the bytes' earlier owner left there is neither a value before nor something to have changed.
void forgetEarlierOwner(ByteRun &run, Instant born) {
  if (run.previous && run.previous->instant < born && !(run.write->instant < born))
    run.previous = nullptr;
  if (run.change && run.change->after->instant < born)
    run.change.reset();
}

void sortOut(LastWriters &writers, const Lifetime &lifetime, size_t top) {
  for (ByteRun &run : writers.contents.runs) {
    forgetEarlierOwner(run, lifetime.born);
    if (run.change)
      addChange(writers.changes, run);
    if (run.write)
      addWrite(writers.writes, run);
    else if (!writers.unwritten.empty() && writers.unwritten.back().last() + 1 == run.span.address)
      writers.unwritten.back().size += run.span.size;
    else
      writers.unwritten.push_back(run.span);
  }
  std::ranges::sort(writers.writes, [](const LastWrite &left, const LastWrite &right) {
    return std::tie(right.write.access->instant, left.span.address) <
           std::tie(left.write.access->instant, right.span.address);
  });
  std::ranges::sort(writers.changes, [](const UntracedChange &left, const UntracedChange &right) {
    return std::tie(right.seenBy.access->instant, left.span.address) <
           std::tie(left.seenBy.access->instant, right.span.address);
  });
  writers.moreWrites = writers.writes.size() - std::min(top, writers.writes.size());
  writers.writes.resize(writers.writes.size() - writers.moreWrites);
  writers.moreChanges = writers.changes.size() - std::min(top, writers.changes.size());
  writers.changes.resize(writers.changes.size() - writers.moreChanges);
  for (LastWrite &part : writers.writes) {
    part.precedesObject = part.write.access->instant < lifetime.born;
    part.followsRelease = !(part.write.access->instant < lifetime.released);
  }
}

void addStacks(const Trace &trace, LastWriters &writers, unsigned jobs) {
  std::vector<AccessWithStack *> accesses;
  for (LastWrite &part : writers.writes) {
    accesses.insert(accesses.end(), {&part.write, &part.loser, &part.racedEarlier});
    for (AccessWithStack &racing : part.racingWrites)
      accesses.push_back(&racing);
  }
  for (UntracedChange &change : writers.changes) {
    accesses.insert(accesses.end(), {&change.after, &change.seenBy});
    for (AccessWithStack &racing : change.racingWrites)
      accesses.push_back(&racing);
  }
  for (AccessWithStack *shown : accesses)
    if (shown->access && shown->access->stack)
      shown->stack = *shown->access->stack;
  std::erase_if(accesses, [](const AccessWithStack *shown) { return !shown->access || shown->access->stack; });
  std::vector<Position> positions(accesses.size());
  std::ranges::transform(accesses, positions.begin(),
                         [](const AccessWithStack *shown) { return shown->access->position(); });
  std::vector<CallStack> stacks = scan::stacksAt(trace, positions, jobs);
  for (size_t i = 0; i < accesses.size(); ++i)
    accesses[i]->stack = std::move(stacks[i]);
}

names::Place narrowed(names::Place place, const Span &part) {
  place.address = part.address;
  place.size = part.size;
  return place;
}

/// What the recorded writes do not tell: races between them, and calls that may have written more.
void addSuspicions(Memory &memory, const Location &location, Instant born, Instant before, LastWriters &writers) {
  constexpr size_t kMostSearches = 8;
  for (LastWrite &part : std::span(writers.writes).first(std::min(kMostSearches, writers.writes.size())))
    if (const SavedAccess &write = *part.write.access;
        part.racingWrites.empty() && !part.loser.access && write.shift == 0)
      part.racedEarlier.access = memory.writeThatRaced(write.instant, write.site->atomic, part.span);
  for (UntracedChange &change : std::span(writers.changes).first(std::min(kMostSearches, writers.changes.size())))
    change.calls = findUntracedCalls(memory, narrowed(location.place, change.span), change.after.access->instant,
                                     change.seenBy.access->instant);
  Instant oldest = before;
  for (const ByteRun &run : writers.contents.runs)
    oldest = std::min(oldest, run.change ? run.change->seenBy->instant : run.write ? run.write->instant : kStart);
  writers.calls = findUntracedCalls(memory, narrowed(location.place, writers.span), writers.contents,
                                    std::max(oldest, born), before);
}

/// Setting a bit-field writes its neighbours' bits too, with the values that they had.
Instant skipWritesToOtherBits(Memory &memory, const Location &location, Instant before, LastWriters &writers) {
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
  scanHistory(memory, location, {.before = before}, {take, {}});
  if (!changed || since == 0)
    return before;
  const Instant after = memory.timeline().after(changed);
  const MemoryState then = memory.stateBefore(location.span(), after);
  // Bits that were first seen by a load may have been set, to the value that they had, by any write since.
  if (!then.latest() && std::ranges::none_of(then.runs, [](const ByteRun &run) { return run.change.has_value(); }))
    return before;
  writers.narrowedTo = changed;
  writers.writesToOtherBits = since;
  return after;
}

} // namespace

LastWriters findLastWriters(const names::Names &names, Memory &memory, const Location &location,
                            const LastWriterOptions &options) {
  const Lifetime lifetime = lifetimeOf(memory, location);
  Instant before = limitOf(location, lifetime);
  LastWriters writers;
  writers.span = location.span();
  writers.isShared = isShared(memory.timeline(), memory.heap(), writers.span, before);

  const bool isHuge = writers.span.size > Memory::kMaxStateBytes;
  if (isHuge || !options.filters.selectsEveryKind() || kStart < options.from) {
    scan::Filter filter(options.filters);
    std::mutex filterMutex;
    const SavedAccesses last = memory.lastWrite(writers.span, options.from, before, [&](const SavedAccess &write) {
      const std::scoped_lock lock(filterMutex);
      return filter.matches(write.asAccess(), write.instant);
    });
    if (last.list.empty()) {
      writers.contents.doubts = memory.gapsOf(writers.span, options.from, before);
      if (!last.failure.empty())
        writers.contents.doubts.push_back(last.failure);
      addNew(writers.contents.doubts, memory.failures());
      return writers;
    }
    if (!last.failure.empty())
      memory.noteFailures({last.failure});
    const SavedAccess &write = last.list.front();
    if (isHuge)
      writers.span = writers.span.within(write.address, write.bytes.size());
    if (!options.filters.selectsEveryKind()) {
      before = write.instant.next();
      writers.narrowedTo = write.position();
    }
  } else if (location.place.bitSize != 0) {
    before = skipWritesToOtherBits(memory, location, before, writers);
  }

  writers.contents = memory.stateBefore(writers.span, before, Detail::ValueBefore, lifetime.born);
  sortOut(writers, lifetime, options.top);
  for (LastWrite &part : writers.writes) {
    const Span whole = part.write.access->span();
    part.followsRelease &= isBlock(location);
    if (whole.address >= location.place.address && whole.last() <= location.span().last())
      continue;
    const std::optional<names::Object> &object = location.place.object;
    const bool startsInObject = object && whole.address - object->address < object->size && !part.precedesObject;
    part.target = startsInObject
                      ? describeWithin(names, *object, whole.address, whole.size)
                      : names.describe(whole.process, whole.address, whole.size, part.write.access->position());
  }
  addSuspicions(memory, location, lifetime.born, before, writers);
  addStacks(memory.trace(), writers, options.jobs);
  addNew(writers.contents.doubts, memory.failures());
  return writers;
}

} // namespace memreel::query
