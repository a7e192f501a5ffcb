// A load that disagrees with the access before it has not always met untraced code: racing accesses are merged in an
// order that need not be the one in which they happened.
#include "query/census.h"
#include "query/location.h"
#include "scan/thread_order.h"

#include <algorithm>
#include <fmt/core.h>

namespace memreel::query {
namespace {

bool covers(const SavedAccess &access, const Span &span) {
  return access.span().overlaps(span.address, 1) && access.span().overlaps(span.last(), 1);
}

bool agree(const SavedAccess &left, const SavedAccess &right, const Span &span) {
  return covers(left, span) && covers(right, span) && std::ranges::equal(left.valueOf(span), right.valueOf(span));
}

bool shareChange(const ByteRun &left, const ByteRun &right) {
  return left.change && right.change && left.change->after == right.change->after &&
         left.change->seenBy == right.change->seenBy && left.write == right.write &&
         left.racingWrites == right.racingWrites;
}

/// Each change that is weighed takes a replay, so a short trace affords more of them.
size_t changesWorthWeighing(const Trace &trace) {
  constexpr uint64_t kAffordableTicks = 1U << 28;
  return std::clamp<uint64_t>(kAffordableTicks / (countTicks(trace) + 1), 16, 256);
}

} // namespace

bool Memory::presumablyPrecedes(const SavedAccess &first, const SavedAccess &second) {
  return surelyPrecedes(first, second) ||
         (mayHaveSynchronised(first, second) && !raced(first.instant, second.instant, second.address - second.shift));
}

/// The allocator orders a block's last owner before its next.
bool Memory::raced(Instant first, Instant second, uint64_t address) {
  if (trace().recording().formatVersion < 2)
    return false;
  if (!order_)
    order_ = std::make_shared<scan::ThreadOrder>(timeline_);
  return order_->between(first, second, scan::Order::PerhapsOrdered) == scan::Order::Unordered &&
         !(first < birthAt(second, address));
}

Instant Memory::birthAt(Instant instant, uint64_t address) {
  const auto [known, isNew] = births_.try_emplace({instant.stream, instant.tick, address});
  const uint32_t process = trace().contents().stream(instant.stream).process;
  if (isNew)
    known->second = lifetimeOf(*this, {names_.describe(process, address, 1, instant.position()), true, instant}).born;
  return known->second;
}

SharedAccess Memory::writeThatRaced(Instant write, bool isAtomic, const Span &bytes) {
  if (!timeline_.hasThreads() || trace().recording().formatVersion < 2 || bytes.size == 0)
    return nullptr;
  const uint32_t thread = trace().contents().stream(write.stream).thread;
  std::vector<SearchedEpoch> epochs = epochsTouching(bytes, birthAt(write, bytes.address), write, true);
  std::erase_if(epochs, [&](const SearchedEpoch &epoch) {
    return trace().contents().stream(epoch.start.stream).thread == thread;
  });
  const SavedAccesses last = lastWriteIn(std::move(epochs), [&](const SavedAccess &other) {
    return !(isAtomic && other.site->atomic) && !other.uncertain && !replay::replaySite(*other.site).defines;
  });
  const bool hasRaced = !last.list.empty() && raced(last.list.front().instant, write, bytes.address);
  return hasRaced ? std::make_shared<const SavedAccess>(last.list.front()) : nullptr;
}

/// For each stream, its last write that has the load's value and is not known to have come after the load.
std::vector<SharedAccess> Memory::writesThatFit(const Span &span, const Change &change) {
  const SavedAccess &load = *change.seenBy;
  std::vector<SharedAccess> found;
  std::vector<SearchedEpoch> epochs = epochsTouching(span, kStart, std::max(Instant{load.doneBy}, load.instant), true);
  std::ranges::reverse(epochs);
  for (const SearchedEpoch &epoch : epochs) {
    const auto isOfStream = [&](const SharedAccess &write) { return write->instant.stream == epoch.start.stream; };
    if ((!epoch.endsStream && epoch.end < change.after->instant) || std::ranges::any_of(found, isOfStream))
      continue;
    const SavedAccesses writes = collector_.lastWrite(
        epoch, [&](const SavedAccess &write) { return agree(write, load, span) && !surelyPrecedes(load, write); });
    effort_ += AccessLog::effortOf(epoch);
    if (!writes.list.empty())
      found.push_back(std::make_shared<const SavedAccess>(writes.list.front()));
  }
  return found;
}

void Memory::weighChanges(MemoryState &found, Instant before) {
  size_t weighed = 0;
  for (auto first = found.runs.begin(), end = first; first != found.runs.end(); first = end) {
    end = std::find_if(first + 1, found.runs.end(), [&](const ByteRun &next) { return !shareChange(*first, next); });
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
void Memory::weighTogether(std::span<ByteRun> runs, Instant before) {
  ByteRun whole = std::ranges::max(runs, std::less(), [](const ByteRun &run) { return run.last->instant; });
  whole.span.address = runs.front().span.address;
  whole.span.size = runs.back().span.last() - whole.span.address + 1;
  const SharedAccess last = whole.last;
  weighChange(whole, before);
  for (ByteRun &run : runs) {
    if (whole.write != run.write)
      run.previous = nullptr;
    if (whole.last != last)
      run.last = whole.last;
    run.write = whole.write;
    run.change = whole.change;
    run.racingWrites = whole.racingWrites;
    run.loser = whole.loser;
  }
}

void Memory::weighChange(ByteRun &run, Instant before) {
  const Change change = *run.change;
  const SavedAccess &load = *change.seenBy;
  const auto isOverwritten = [&](const SavedAccess &write, auto precedes) {
    return precedes(write, *change.after) || (run.write && precedes(write, *run.write));
  };

  // The load may have come before the last write, whatever their order in the trace.
  if (run.write && !presumablyPrecedes(*run.write, load) && !agree(*run.write, load, run.span)) {
    run.change.reset();
    if (before.stream != load.instant.stream && !presumablyPrecedes(*run.write, *run.last)) {
      run.last = run.write;
      return;
    }
    // The question is about the loading thread, which had not seen the write yet.
    const SharedAccess late = run.write;
    const MemoryState earlier = stateBefore(run.span, late->instant);
    if (const ByteRun *source = earlier.latest(); source && agree(*source->write, load, run.span)) {
      run.write = source->write;
      run.loser = late;
      run.racingWrites.clear();
      return;
    }
    run.change = change;
  }

  std::vector<SharedAccess> racing;
  std::vector<SharedAccess> possible;
  for (const SharedAccess &write : writesThatFit(run.span, change)) {
    if (!isOverwritten(*write, std::bind_front(&Memory::presumablyPrecedes, this)) && !presumablyPrecedes(load, *write))
      racing.push_back(write);
    else if (!isOverwritten(*write, surelyPrecedes))
      possible.push_back(write);
  }
  if (racing.empty()) {
    run.racingWrites = possible;
    return;
  }
  run.change.reset();
  if (!run.write || run.write->position() != racing.front()->position()) {
    run.loser = run.write;
    run.write = racing.front();
    run.racingWrites.assign(racing.begin() + 1, racing.end());
  }
}

} // namespace memreel::query
