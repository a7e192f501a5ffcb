#include "query/history/history.h"

#include "scan/scan.h"

#include <algorithm>
#include <cstring>

namespace memreel::query {
namespace {

/// Of a larger location, each access is judged by itself.
constexpr uint64_t kMaxFollowedBytes = 64U << 20;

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
    const uint8_t *value = entry.access.value.data() + (entry.part.address - entry.shift - entry.access.address);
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
    const auto value =
        entry.access.value.subspan(entry.part.address - entry.shift - entry.access.address, entry.part.size);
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
      : memory_(memory), span_(location.span()), options_(options), visitor_(visitor),
        range_{options.from, options.before}, filter_(options.filters ? *options.filters : noFilters_),
        value_(location.place) {
    const Lifetime lifetime = location.isAddress ? Lifetime() : lifetimeOf(memory, location);
    range_.from = std::max(range_.from, lifetime.born);
    range_.before = std::min(range_.before, lifetime.reused);
    const std::optional<names::Object> &object = location.place.object;
    if (visitor.heap && (!object || object->declaration->kind >= names::ObjectKind::Heap || location.isAddress))
      heapChanges_ = memory.heap().changesOf(span_, range_.before);
    std::erase_if(heapChanges_, [&](const scan::HeapChange &change) {
      return change.instant < range_.from || (change.allocates() && !(change.instant < lifetime.reused));
    });
  }

  std::vector<std::string> run() {
    std::vector<bool> isWanted(memory_.trace().epochs().size());
    scan::FilterOptions addresses;
    for (const SearchedEpoch &epoch : memory_.epochsTouching(span_, range_.from, range_.before)) {
      isWanted[epoch.epoch] = true;
      addView(epoch, addresses);
    }
    const scan::Scan scan(memory_.trace(), {.filters = addresses,
                                            .range = range_,
                                            .wantsEpoch = [&](size_t epoch) { return isWanted[epoch]; },
                                            .jobs = memory_.options().jobs,
                                            .advance = memory_.options().progress("ticks searched", 0)});
    scan::Reader reader = scan.read();
    bool goesOn = true;
    for (const Access *access = nullptr; goesOn && (access = reader.next());)
      goesOn = visitAccess(*access, reader);
    if (goesOn)
      visitHeapUpTo(kEnd);
    std::vector<std::string> doubts = memory_.gapsOf(span_, range_.from, range_.before);
    addNew(doubts, scan.failures());
    addNew(doubts, memory_.failures());
    return doubts;
  }

private:
  /// The epochs of a stream mostly agree on where and when the bytes are the location's.
  void addView(const SearchedEpoch &epoch, scan::FilterOptions &filters) {
    std::vector<SearchedEpoch> &views = viewsByStream_[epoch.start.stream];
    if (std::ranges::none_of(views, [&](const SearchedEpoch &view) {
          return view.span.address == epoch.span.address && !(view.from < epoch.from) && !(epoch.from < view.from);
        }))
      views.push_back(epoch);
    if (std::ranges::count(filters.addresses, epoch.span.address, &scan::AddressRange::first) == 0)
      filters.addresses.push_back({epoch.span.address, epoch.span.last()});
  }

  bool visitAccess(const Access &access, const scan::Reader &reader) {
    const Instant now = reader.instant();
    const std::vector<SearchedEpoch> &views = viewsByStream_.at(now.stream);
    const auto view = std::ranges::find_if(views, [&](const SearchedEpoch &each) {
      return each.span.overlaps(access.address, access.value.size()) && !(now < each.from) && now < each.before;
    });
    if (view == views.end())
      return true;
    if (!visitHeapUpTo(now))
      return false;
    HistoryEntry entry{access, reader, view->shift, span_.within(access.address + view->shift, access.value.size()),
                       false,  false};
    value_.take(entry);
    if (!filter_.matches(access, now) || (options_.value && !value_.shows(*options_.value, entry)))
      return true;
    return visitor_.access(entry);
  }

  bool visitHeapUpTo(Instant instant) {
    for (; heapVisited_ < heapChanges_.size() && !(instant < heapChanges_[heapVisited_].instant); ++heapVisited_) {
      const scan::HeapChange &change = heapChanges_[heapVisited_];
      // The allocator may change the bytes. A load of what it left in a freed block is marked, as `who` reports it too.
      if (change.allocates())
        value_.forget(span_.within(change.event.address, change.event.size));
      const Stream &stream = memory_.trace().contents().stream(change.event.position.stream);
      if (!options_.value && filter_.matchesThread(stream.pid, stream.thread) &&
          filter_.matchesCall(change.event.caller) && !visitor_.heap(change))
        return false;
    }
    return true;
  }

  Memory &memory_;
  Span span_;
  const HistoryOptions &options_;
  const HistoryVisitor &visitor_;
  scan::Range range_;
  scan::FilterOptions noFilters_;
  scan::Filter filter_;
  TrackedValue value_;
  std::map<uint32_t, std::vector<SearchedEpoch>> viewsByStream_;
  std::vector<scan::HeapChange> heapChanges_;
  size_t heapVisited_ = 0;
};

} // namespace

std::vector<std::string> scanHistory(Memory &memory, const Location &location, const HistoryOptions &options,
                                     const HistoryVisitor &visitor) {
  return HistoryScan(memory, location, options, visitor).run();
}

} // namespace memreel::query
