#include "query/history/history.h"

#include "replay/cursor_source.h"

#include <algorithm>
#include <deque>

namespace memreel::query {
namespace {

/// Of a larger location, each access is judged by itself.
constexpr uint64_t kMaxFollowedBytes = 64U << 20;

/// An epoch that stands at its next access to the span.
struct Reading {
  Stretch stretch;
  Cursor cursor;
  const Access *access = nullptr;
  Instant instant{};
};

bool comesLater(const std::unique_ptr<Reading> &left, const std::unique_ptr<Reading> &right) {
  return right->instant < left->instant;
}

/// What the location holds as the accesses go by.
class TrackedValue {
public:
  explicit TrackedValue(const names::Place &place)
      : place_(place), bytes_(place.size <= kMaxFollowedBytes ? place.size : 0), seen_(bytes_.size()) {}

  void forget(const Span &part) {
    if (!seen_.empty())
      std::fill_n(seen_.begin() + static_cast<ptrdiff_t>(part.address - place_.address), part.size, 0);
  }

  void take(HistoryEntry &entry) {
    const uint8_t *value = entry.access.value.data() + (entry.part.address - entry.access.address);
    const bool isSure = entry.access.isWrite() || !entry.access.uncertain;
    for (uint64_t i = 0, at = entry.part.address - place_.address; isSure && i < entry.part.size && at < bytes_.size();
         ++i, ++at) {
      const bool differs = ((bytes_[at] ^ value[i]) & maskOf(at)) != 0;
      entry.changesBits |= differs || !seen_[at];
      entry.contradictsLast |= differs && seen_[at] && !entry.access.isWrite();
      bytes_[at] = value[i];
      seen_[at] = 1;
    }
  }

  bool shows(const ValuePattern &pattern, const HistoryEntry &entry) const {
    const auto value = entry.access.value.subspan(entry.part.address - entry.access.address, entry.part.size);
    const bool isScalar = !isAggregate(place_) && (place_.type || place_.size <= sizeof(uint64_t));
    if (isScalar) {
      const size_t used = place_.type && place_.type->isX87 ? std::min<size_t>(seen_.size(), 10) : seen_.size();
      return std::ranges::count(std::span(seen_).first(used), 0) == 0 &&
             pattern.isValueOf(place_, std::span(bytes_).first(used));
    }
    if (pattern.isText() && hasTextAround(pattern.text(), entry.part))
      return true;
    const names::Place part = enclosingPart(place_, entry.part);
    if (part.type && !isAggregate(part) && part.size == entry.part.size)
      return pattern.isValueOf(part, value);
    return pattern.equals(value) || pattern.findInside(entry.part.address, value);
  }

private:
  uint8_t maskOf(uint64_t offset) const {
    if (place_.bitSize == 0)
      return 0xff;
    uint8_t mask = 0;
    for (uint64_t bit = 0; bit < 8; ++bit)
      mask |= static_cast<uint8_t>(8 * offset + bit - place_.bitOffset < place_.bitSize) << bit;
    return mask;
  }

  bool hasTextAround(const std::string &text, const Span &part) const {
    const uint64_t offset = part.address - place_.address;
    for (uint64_t start = offset - std::min(offset, text.size() - 1);
         start < offset + part.size && start + text.size() <= bytes_.size(); ++start)
      if (std::memcmp(&bytes_[start], text.data(), text.size()) == 0 && !std::memchr(&seen_[start], 0, text.size()))
        return true;
    return false;
  }

  const names::Place &place_;
  std::vector<uint8_t> bytes_;
  std::vector<uint8_t> seen_;
};

class HistoryScan {
public:
  HistoryScan(Memory &memory, const Location &location, const HistoryOptions &options, const HistoryVisitor &visitor)
      : memory_(memory), span_(location.span()), options_(options), visitor_(visitor), from_(options.from),
        before_(options.before), filter_(options.filters ? *options.filters : noFilters_), contents_(location.place) {
    if (!location.isAddress) {
      const Lifetime lifetime = lifetimeOf(memory.timeline(), location);
      from_ = std::max(from_, lifetime.born);
      before_ = std::min(before_, reusedAt_ = lifetime.reused);
    }
    const std::optional<names::Object> &object = location.place.object;
    if (visitor.heap && (!object || object->declaration->kind >= names::ObjectKind::Heap || location.isAddress))
      for (const HeapMoment &moment : heapMomentsOf(memory.timeline(), span_, before_))
        if (!(moment.instant < from_) && !(moment.allocates() && !(moment.instant < reusedAt_)))
          heap_.push_back(moment);
  }

  std::vector<std::string> run() {
    const std::vector<Stretch> stretches = memory_.epochsTouching(span_, from_, before_);
    doubts_ = memory_.timeline().holes(span_.process, from_, before_);
    auto next = stretches.begin();
    while (next != stretches.end() || !open_.empty()) {
      std::unique_ptr<Reading> reading;
      if (next != stretches.end() && (open_.empty() || next->start < open_.front()->instant)) {
        reading =
            std::make_unique<Reading>(Reading{*next, memory_.trace().read(memory_.trace().epochs()[next->epoch])});
        ++next;
        if (options_.advance)
          options_.advance(1);
      } else {
        std::ranges::pop_heap(open_, comesLater);
        reading = std::move(open_.back());
        open_.pop_back();
        if (!visitHeapUpTo(reading->instant) || !visitAccess(*reading))
          return doubts_;
      }
      if (advance(*reading)) {
        open_.push_back(std::move(reading));
        std::ranges::push_heap(open_, comesLater);
      }
    }
    visitHeapUpTo(kEnd);
    return doubts_;
  }

private:
  bool advance(Reading &reading) {
    const Instant &limit = reading.stretch.before;
    const uint64_t endTick = limit.stream == reading.stretch.start.stream ? limit.tick : UINT64_MAX;
    try {
      while ((reading.access = reading.cursor.next()) && reading.access->position.tick < endTick) {
        if (!span_.overlaps(reading.access->address, reading.access->value.size()))
          continue;
        const Position position = reading.access->position;
        reading.instant = {reading.cursor.source().running()->stamp(), position.stream, position.tick};
        if (!(reading.instant < from_))
          return reading.instant < limit;
      }
    } catch (const Error &error) {
      doubts_.emplace_back(error.what());
    }
    return false;
  }

  bool visitAccess(const Reading &reading) {
    const Access &access = *reading.access;
    HistoryEntry entry{access, reading.cursor, span_.within(access.address, access.value.size()), false, false};
    contents_.take(entry);
    if (!filter_.matches(access, &reading.cursor) || (options_.value && !contents_.shows(*options_.value, entry)))
      return true;
    return visitor_.access(entry);
  }

  bool visitHeapUpTo(Instant instant) {
    for (; !heap_.empty() && !(instant < heap_.front().instant); heap_.pop_front()) {
      const HeapMoment &moment = heap_.front();
      // The allocator may change the bytes, and that is not reported as an unseen change.
      contents_.forget(span_.within(moment.event.address, moment.event.size));
      const Stream &stream = memory_.trace().contents().stream(moment.event.position.stream);
      if (!options_.value && filter_.matchesThread(stream.pid, stream.thread) &&
          filter_.matchesCall(moment.event.caller) && !visitor_.heap(moment))
        return false;
    }
    return true;
  }

  Memory &memory_;
  Span span_;
  const HistoryOptions &options_;
  const HistoryVisitor &visitor_;
  Instant from_;
  Instant before_;
  Instant reusedAt_ = kEnd;
  FilterOptions noFilters_;
  Filter filter_;
  TrackedValue contents_;
  std::deque<HeapMoment> heap_;
  std::vector<std::unique_ptr<Reading>> open_; // a heap, with the earliest first
  std::vector<std::string> doubts_;
};

} // namespace

std::vector<std::string> scanHistory(Memory &memory, const Location &location, const HistoryOptions &options,
                                     const HistoryVisitor &visitor) {
  return HistoryScan(memory, location, options, visitor).run();
}

} // namespace memreel::query
