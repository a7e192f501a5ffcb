// The questions of a HeapTimeline about a few bytes. Each decodes only the chunks that the summary does not rule out.
#include "scan/heap_timeline.h"

#include <algorithm>
#include <set>

namespace memreel::scan {
namespace {

using Chunk = HeapSummary::Chunk;
using format::HeapAction;
using format::HeapNote;

/// A note's place in the merged order.
struct Order {
  uint64_t stamp = 0;
  uint32_t stream = 0;
  uint32_t chunk = 0;
  uint32_t index = 0;

  auto operator<=>(const Order &) const = default;
};
constexpr Order kAfterAll{UINT64_MAX, UINT32_MAX, UINT32_MAX, UINT32_MAX};

Order firstOf(const Chunk &chunk) { return {chunk.firstStamp, chunk.stream, chunk.index, 0}; }
Order lastOf(const Chunk &chunk) { return {chunk.lastStamp, chunk.stream, chunk.index, chunk.noteCount}; }

struct Found {
  Order order;
  HeapNote note;

  Instant instant() const { return {order.stamp, order.stream, note.tick}; }
};

bool holds(const HeapNote &note, uint64_t address) { return address - note.address < note.size; }

auto allocating(uint64_t first, uint64_t last) {
  return [=](const Chunk &chunk) { return HeapSummary::overlaps(chunk.allocated, first, last); };
}

} // namespace

/// The notes that made one process's heap, up to an instant.
class HeapTimeline::Search {
public:
  Search(const HeapTimeline &heap, uint32_t process, Instant until)
      : heap_(heap), contents_(heap.file_.contents()), summary_(heap.summary()),
        limits_(heap.timeline_.lineage(process, until)) {}

  /// Visits the notes between two places, chunk by chunk, in the chunks that `mayHold` them.
  template <class MayHold, class Visit>
  void forEach(Order after, Order before, const MayHold &mayHold, const Visit &visit) const {
    for (const Chunk *chunk : chunksBetween(after, before, mayHold))
      visitChunk(*chunk, after, before, visit);
  }

  template <class MayHold, class Matches>
  std::optional<Found> findFirst(Order after, const MayHold &mayHold, const Matches &matches) const {
    std::vector<const Chunk *> chunks = chunksBetween(after, kAfterAll, mayHold);
    std::ranges::sort(chunks, {}, [](const Chunk *chunk) { return firstOf(*chunk); });
    std::optional<Found> best;
    for (auto chunk = chunks.begin(); chunk != chunks.end() && !(best && best->order < firstOf(**chunk)); ++chunk)
      visitChunk(**chunk, after, kAfterAll, [&](const Found &found) {
        if ((!best || found.order < best->order) && matches(found))
          best = found;
      });
    return best;
  }

  template <class MayHold, class Matches>
  std::optional<Found> findLast(Order before, const MayHold &mayHold, const Matches &matches) const {
    std::vector<const Chunk *> chunks = chunksBetween({}, before, mayHold);
    std::ranges::sort(chunks, std::greater(), [](const Chunk *chunk) { return lastOf(*chunk); });
    std::optional<Found> best;
    for (auto chunk = chunks.begin(); chunk != chunks.end() && !(best && lastOf(**chunk) < best->order); ++chunk)
      visitChunk(**chunk, {}, before, [&](const Found &found) {
        if ((!best || best->order < found.order) && matches(found))
          best = found;
      });
    return best;
  }

  /// How many allocations of a counter come before a place.
  uint64_t count(uint32_t counter, Order before) const {
    uint64_t total = 0;
    for (const Chunk *chunk : chunksBetween({}, before, [&](const Chunk &one) { return countIn(one, counter) != 0; }))
      if (lastOf(*chunk) < before && counts(*chunk, {chunk->lastStamp, chunk->stream, chunk->lastTick}))
        total += countIn(*chunk, counter);
      else
        visitChunk(*chunk, {}, before, [&](const Found &found) { total += isCountedBy(found.note, counter); });
    return total;
  }

  std::optional<Found> findSerial(uint32_t counter, uint64_t serial) const {
    const auto hasSome = [&](const Chunk &chunk) { return countIn(chunk, counter) != 0; };
    std::vector<Order> starts;
    for (const Chunk *chunk : chunksBetween({}, kAfterAll, hasSome))
      starts.push_back(firstOf(*chunk));
    std::ranges::sort(starts);
    const auto later =
        std::ranges::partition_point(starts, [&](Order start) { return count(counter, start) < serial; });
    if (later == starts.begin())
      return std::nullopt;
    std::vector<Found> candidates;
    forEach(later[-1], later == starts.end() ? kAfterAll : *later, hasSome, [&](const Found &found) {
      if (isCountedBy(found.note, counter))
        candidates.push_back(found);
    });
    std::ranges::sort(candidates, {}, &Found::order);
    const uint64_t index = serial - 1 - count(counter, later[-1]);
    return index < candidates.size() ? std::optional(candidates[index]) : std::nullopt;
  }

  HeapChange describe(const Found &found) const {
    return heap_.file_.describe(found.note, contents_.index().streams.at(found.order.stream).definition,
                                found.order.stamp);
  }

  /// The note before or after one, in its stream.
  std::optional<Found> neighbour(const Found &found, bool later) const {
    const auto inStream = [&](const Chunk &chunk) {
      return chunk.stream == found.order.stream && chunk.index + 1 >= found.order.chunk &&
             chunk.index <= found.order.chunk + 1;
    };
    const auto any = [](const Found &) { return true; };
    return later ? findFirst(found.order, inStream, any) : findLast(found.order, inStream, any);
  }

  /// `address` is the byte that matters, if only part of a mapping goes.
  std::optional<Found> releaseOf(const Found &allocation, uint64_t address) const {
    const HeapAction action = allocation.note.action();
    const uint64_t start = allocation.note.address;
    return findFirst(
        allocation.order,
        [&](const Chunk &chunk) {
          return HeapSummary::overlaps(chunk.released, start, start) ||
                 HeapSummary::overlaps(chunk.released, address, address);
        },
        [&](const Found &found) {
          if (found.note.action() == HeapAction::Unmap)
            return action != HeapAction::Allocate && holds(found.note, address);
          return found.note.address == start &&
                 found.note.action() ==
                     (action == HeapAction::PoolAllocate ? HeapAction::PoolRelease : HeapAction::Release);
        });
  }

  /// Follows the resizes that left a block where it was, back to the allocation that began them.
  Instant firstBirthOf(const Found &allocation) const {
    if (!allocation.note.isResize())
      return allocation.instant();
    const uint64_t address = allocation.note.address;
    const auto isFirst = [&](const Found &found) {
      if (found.note.address != address || found.note.action() != allocation.note.action())
        return false;
      if (!found.note.isResize())
        return true;
      // Most often, the other half is the note before it in the same chunk.
      if (found.order.index > 1)
        return (*heap_.notesOf(chunkOf(found.order)))[found.order.index - 2].address != address;
      const std::optional<Found> release = neighbour(found, false);
      return !release || release->note.address != address;
    };
    Order end = allocation.order;
    ++end.index;
    return findLast(end, allocating(address, address), isFirst).value_or(allocation).instant();
  }

  /// `outer` is the block that a pool's block lies in, if that is known.
  BlockLife lifeOf(const Found &allocation, uint64_t address, const std::optional<Found> &outer) const {
    const AllocationSites::Numbers numbers = heap_.sites_.numbersOf(allocation.note);
    const HeapNote &note = allocation.note;
    BlockLife life{
        {note.address, note.size, allocation.instant(), count(numbers.counter, allocation.order) + 1, numbers.site},
        describe(allocation),
        std::nullopt,
        firstBirthOf(allocation)};
    std::optional<Found> release = releaseOf(allocation, address);
    if (const std::optional<Found> around = outer ? releaseOf(*outer, address) : std::nullopt;
        around && allocation.order < around->order && (!release || around->order < release->order))
      release = around;
    if (!release)
      return life;
    life.release = describe(*release);
    if (release->note.action() != HeapAction::Unmap)
      life.release->event.size = note.size;
    const auto reuses = [&](const Found &found) { return found.note.allocates() && holds(found.note, address); };
    if (const std::optional<Found> reuse = findFirst(release->order, allocating(address, address), reuses))
      life.reused = reuse->instant();
    return life;
  }

  /// The last allocation of the byte, of a pool's block or else of any other, that has happened by `when`.
  std::optional<Found> lastAllocationOf(uint64_t address, bool inPool, Instant when, Order after = {}) const {
    return findLast(
        kAfterAll,
        [&](const Chunk &chunk) {
          return after < lastOf(chunk) && allocating(address, address)(chunk) && (!inPool || hasPools(chunk)) &&
                 hasHappened({chunk.firstStamp, chunk.stream, chunk.firstTick}, when);
        },
        [&](const Found &found) {
          return holds(found.note, address) && found.note.allocates() && after < found.order &&
                 (found.note.action() == HeapAction::PoolAllocate) == inPool && hasHappened(found.instant(), when);
        });
  }

private:
  bool counts(const Chunk &chunk, Instant noted) const {
    const auto limit = limits_.find(contents_.stream(chunk.stream).process);
    return limit != limits_.end() && hasHappened(noted, limit->second);
  }

  const Chunk &chunkOf(Order order) const {
    return *std::ranges::lower_bound(summary_.chunks, std::pair(order.stream, order.chunk), {},
                                     [](const Chunk &chunk) { return std::pair(chunk.stream, chunk.index); });
  }

  template <class MayHold>
  std::vector<const Chunk *> chunksBetween(Order after, Order before, const MayHold &mayHold) const {
    std::vector<const Chunk *> chunks;
    for (const Chunk &chunk : summary_.chunks)
      if (chunk.noteCount != 0 && after < lastOf(chunk) && firstOf(chunk) < before && mayHold(chunk) &&
          counts(chunk, {chunk.firstStamp, chunk.stream, chunk.firstTick}))
        chunks.push_back(&chunk);
    return chunks;
  }

  /// Notes count from 1 in their chunk, so that firstOf lies before them all.
  template <class Visit>
  void visitChunk(const Chunk &chunk, Order after, Order before, const Visit &visit) const {
    const Instant limit = limits_.at(contents_.stream(chunk.stream).process);
    const Notes notes = heap_.notesOf(chunk);
    Order order = firstOf(chunk);
    for (const HeapNote &note : *notes) {
      order.stamp = std::max(order.stamp, note.stamp);
      ++order.index;
      if (!(order < before) || !hasHappened({order.stamp, order.stream, note.tick}, limit))
        return;
      if (after < order)
        visit(Found{order, note});
    }
  }

  bool hasPools(const Chunk &chunk) const {
    return std::ranges::any_of(chunk.counts, [&](const auto &count) {
      return HeapSummary::noteOf(summary_.sites[count.first]).action() == HeapAction::PoolAllocate;
    });
  }

  uint32_t counterOf(const AllocationSites::Key &key) const {
    const auto [known, isNew] = counters_.try_emplace(key);
    if (isNew)
      known->second = heap_.sites_.numbersOf(HeapSummary::noteOf(key)).counter;
    return known->second;
  }
  bool isCountedBy(const HeapNote &note, uint32_t counter) const {
    return note.allocates() && counterOf(AllocationSites::keyOf(note)) == counter;
  }
  uint64_t countIn(const Chunk &chunk, uint32_t counter) const {
    uint64_t total = 0;
    for (const auto &[site, count] : chunk.counts)
      total += counterOf(summary_.sites[site]) == counter ? count : 0;
    return total;
  }

  const HeapTimeline &heap_;
  const Trace::Contents &contents_;
  const HeapSummary &summary_;
  std::map<uint32_t, Instant> limits_; // by process
  mutable std::map<AllocationSites::Key, uint32_t> counters_;
};

std::vector<HeapChange> HeapTimeline::changesOf(const Span &span, Instant before) const {
  const Search search(*this, span.process, before);
  // A release has no size, so the allocations have to tell which addresses matter.
  std::set<uint64_t> starts;
  search.forEach({}, kAfterAll, allocating(span.address, span.last()), [&](const Found &found) {
    if (found.note.allocates() && span.overlaps(found.note.address, found.note.size))
      starts.insert(found.note.address);
  });
  const uint64_t lowest = starts.empty() ? span.address : std::min(span.address, *starts.begin());
  std::vector<Found> notes;
  search.forEach(
      {}, kAfterAll,
      [&](const Chunk &chunk) {
        return HeapSummary::overlaps(chunk.allocated, lowest, span.last()) ||
               HeapSummary::overlaps(chunk.released, lowest, span.last());
      },
      [&](const Found &found) {
        if (span.overlaps(found.note.address, found.note.size) ||
            (found.note.address - lowest <= span.last() - lowest && starts.contains(found.note.address)))
          notes.push_back(found);
      });
  std::ranges::sort(notes, {}, &Found::order);

  std::map<std::pair<uint64_t, bool>, uint64_t> sizes; // by address, and by whether the block is a pool's
  std::vector<HeapChange> changes;
  for (const Found &found : notes) {
    const HeapNote &note = found.note;
    uint64_t &size = sizes[{note.address, note.action() >= HeapAction::PoolAllocate}];
    if (note.allocates())
      size = note.size;
    const uint64_t bytes = note.action() == HeapAction::Unmap ? note.size : size;
    if (span.overlaps(note.address, bytes))
      changes.emplace_back(search.describe(found)).event.size = bytes;
  }
  return changes;
}

std::optional<BlockLife> HeapTimeline::lifeOf(uint32_t process, uint64_t address, Instant when, Instant until) const {
  const Search search(*this, process, until);
  const std::optional<Found> outer = search.lastAllocationOf(address, false, when);
  if (const std::optional<Found> pooled = search.lastAllocationOf(address, true, when, outer ? outer->order : Order()))
    return search.lifeOf(*pooled, address, outer);
  return outer ? std::optional(search.lifeOf(*outer, address, std::nullopt)) : std::nullopt;
}

std::optional<BlockLife> HeapTimeline::lifeOfSerial(uint32_t process, uint32_t counter, uint64_t serial,
                                                    Instant until) const {
  const Search search(*this, process, until);
  const std::optional<Found> found = search.findSerial(counter, serial);
  if (!found)
    return std::nullopt;
  const uint64_t address = found->note.address;
  const bool inPool = found->note.action() == HeapAction::PoolAllocate;
  return search.lifeOf(*found, address,
                       inPool ? search.lastAllocationOf(address, false, found->instant()) : std::nullopt);
}

uint64_t HeapTimeline::countBefore(uint32_t process, uint32_t counter, Instant before) const {
  return Search(*this, process, before).count(counter, kAfterAll);
}

std::optional<HeapChange> HeapTimeline::otherHalfOf(const HeapChange &change) const {
  if (!change.isResize())
    return std::nullopt;
  const Search search(*this, change.event.process, kEnd);
  const HeapNote &note = change.note;
  const std::optional<Found> self = search.findFirst(
      {},
      [&](const Chunk &chunk) {
        return chunk.stream == change.instant.stream && chunk.firstTick <= note.tick && note.tick <= chunk.lastTick;
      },
      [&](const Found &found) { return std::memcmp(&found.note, &note, sizeof note) == 0; });
  const std::optional<Found> other = self ? search.neighbour(*self, !change.allocates()) : std::nullopt;
  return other && other->note.isResize() ? std::optional(search.describe(*other)) : std::nullopt;
}

} // namespace memreel::scan
