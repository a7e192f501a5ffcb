#include "scan/scan.h"

#include <algorithm>
#include <queue>

namespace memreel::scan {
namespace {

using replay::EpochEntry;

/// A part costs a new mirror, and a snapshot of the heap if names are wanted.
constexpr uint64_t kFewestTicksInPart = 1U << 20;

uint64_t ticksOf(const Epoch &epoch) { return epoch.endTick - epoch.firstTick; }

/// The epoch of the same stream that follows it, or null.
const EpochEntry *successorOf(const Trace::Contents &contents, const EpochEntry &entry) {
  const auto all = contents.epochsOf(entry.epoch.stream);
  return all.back() == &entry ? nullptr : contents.onlyEpoch(entry.epoch).data()[1];
}

/// The stream took no stamp later than this. A trace of format 1 does not say.
uint64_t lastStampOf(const Trace::Contents &contents, uint32_t stream) {
  const auto &end = contents.index().streams.at(stream).end;
  return end ? end->stamp : UINT64_MAX;
}

} // namespace

Scan::Scan(const Trace &trace, ScanOptions options) : trace_(trace), options_(std::move(options)) {
  const FilterOptions &filters = options_.filters;
  range_ = options_.range ? *options_.range : Timeline(trace).resolveRange(filters.from, filters.to);
  const Filter filter(filters);
  std::vector<const Epoch *> chosen;
  for (const Epoch &epoch : trace.epochs())
    if (const Stream &stream = trace.contents().stream(epoch.stream);
        filter.matchesThread(stream.pid, stream.thread) && mayOverlap(&epoch - trace.epochs().data(), range_))
      chosen.push_back(&epoch);
  for (const Epoch *epoch : options_.shard.shareOf(chosen))
    if (const size_t index = epoch - trace.epochs().data(); !options_.wantsEpoch || options_.wantsEpoch(index))
      epochs_.push_back(index);

  if (!filters.addresses.empty())
    watched_ = {std::ranges::min(filters.addresses, {}, &AddressRange::first).first,
                std::ranges::max(filters.addresses, {}, &AddressRange::last).last};
  const bool maySift = !options_.countsInstructions && !options_.seesEveryCall;
  if (options_.watchers)
    replayer_.emplace(trace, *options_.watchers);
  else if (options_.sieve)
    replayer_.emplace(trace, *options_.sieve);
  else if (maySift && (options_.values || !filter.matchesEveryAccess()))
    replayer_.emplace(trace, sieve(false));
  else
    replayer_.emplace(trace, options_.countsInstructions);
  if (maySift && options_.onlyCounted && filters.addresses.empty())
    countingReplayer_.emplace(trace, sieve(true));
  for (std::optional<Replayer> *replayer : {&replayer_, &countingReplayer_})
    if (*replayer && options_.marksDoubtsLate)
      (*replayer)->markDoubtsLate();
}

Sieve Scan::sieve(bool counts) const {
  return {[this, counts](const replay::ReplaySite &site) -> SiteTest {
    if (site.kind > SiteKind::Write || !Filter(options_.filters).matchesSite(site))
      return {};
    if (counts && options_.onlyCounted(site))
      return {SiteTest::Count};
    return {options_.filters.addresses.empty() ? SiteTest::Keep : SiteTest::KeepIfWatched,
            options_.values ? options_.values(site) : ValueTest::all()};
  }};
}

/// Where an epoch ends among other streams is known only from the start of its successor, or the end of its stream.
bool Scan::mayOverlap(size_t epoch, const Range &range) const {
  const EpochEntry &entry = trace_.contents().index().epochs[epoch];
  const EpochEntry *next = successorOf(trace_.contents(), entry);
  return range.from < range.before && startOf(entry) < range.before &&
         (next ? range.from < startOf(*next)
               : range.from.stream == entry.epoch.stream ||
                     range.from.stamp <= lastStampOf(trace_.contents(), entry.epoch.stream)) &&
         (range.from.stream != entry.epoch.stream || range.from.tick <= entry.epoch.endTick);
}

uint64_t Scan::ticks() const {
  uint64_t total = 0;
  for (const size_t epoch : epochs_)
    total += ticksOf(trace_.epochs()[epoch]);
  return total;
}

std::vector<Part> Scan::parts(Split split) const {
  if (split == Split::ByTime)
    return partsByTime();
  std::vector<Part> parts;
  std::map<uint32_t, size_t> partOfStream;
  for (const size_t epoch : epochs_) {
    const size_t part = split == Split::ByEpoch
                            ? parts.size()
                            : partOfStream.try_emplace(trace_.epochs()[epoch].stream, parts.size()).first->second;
    if (part == parts.size())
      parts.push_back({range_, {}, true});
    parts[part].epochs.push_back(epoch);
  }
  return parts;
}

/// A part begins where an epoch does. Its reader must also replay, from their start, the epochs of other streams that
/// may still be running there. So a part is ended only once it is at least as long as those are.
std::vector<Part> Scan::partsByTime() const {
  const std::vector<EpochEntry> &entries = trace_.contents().index().epochs;
  std::vector<Part> parts = {{range_, {}}};
  std::map<uint32_t, size_t> running;              // the latest epoch of each stream
  using StreamEnd = std::pair<uint64_t, uint32_t>; // its last stamp, and the stream
  std::priority_queue<StreamEnd, std::vector<StreamEnd>, std::greater<>> ends;
  uint64_t runningTicks = 0;
  const auto retire = [&](uint32_t stream) {
    if (const auto latest = running.extract(stream))
      runningTicks -= ticksOf(entries[latest.mapped()].epoch);
  };
  uint64_t ticksInPart = 0;
  for (const size_t epoch : epochs_) {
    const EpochEntry &entry = entries[epoch];
    retire(entry.epoch.stream);
    for (; !ends.empty() && ends.top().first < entry.stamp; ends.pop())
      retire(ends.top().second);
    if (!successorOf(trace_.contents(), entry))
      ends.emplace(lastStampOf(trace_.contents(), entry.epoch.stream), entry.epoch.stream);
    const uint64_t fewestTicks =
        running.empty() && entry.epoch.index != 0 ? 1 : std::max(kFewestTicksInPart, runningTicks);
    if (ticksInPart >= fewestTicks && parts.back().range.from < startOf(entry)) {
      parts.back().range.before = startOf(entry);
      parts.push_back({{startOf(entry), range_.before, range_.last}, {}});
      for (const auto &[stream, latest] : running)
        parts.back().epochs.push_back(latest);
      std::ranges::sort(parts.back().epochs);
      ticksInPart = 0;
    }
    parts.back().epochs.push_back(epoch);
    running.emplace(entry.epoch.stream, epoch);
    runningTicks += ticksOf(entry.epoch);
    ticksInPart += ticksOf(entry.epoch);
  }
  return parts;
}

Reader Scan::read() const { return {*this, {range_, epochs_}, *replayer_, options_.jobs}; }

Reader Scan::read(const Part &part) const {
  // Counters cannot tell which ticks lie in the range, or are uncertain.
  const auto isCountable = [&](size_t epoch) {
    const EpochEntry &entry = trace_.contents().index().epochs[epoch];
    const EpochEntry *next = successorOf(trace_.contents(), entry);
    const bool isSettled = next || trace_.contents().stream(entry.epoch.stream).ending == Ending::Settled;
    return isSettled && !(startOf(entry) < part.range.from) && !(part.range.before < (next ? startOf(*next) : kEnd));
  };
  const bool counts = countingReplayer_ && std::ranges::all_of(part.epochs, isCountable);
  return {*this, part, counts ? *countingReplayer_ : *replayer_, 1};
}

void Scan::forEachPart(Split split, const std::function<support::Merge(size_t, unsigned, Reader &)> &work) const {
  const std::vector<Part> all = parts(split);
  support::parallelMerge(all.size(), options_.jobs, [&](size_t part, unsigned worker) {
    Reader reader = read(all[part]);
    return work(part, worker, reader);
  });
}

Instant Scan::instantAfter(uint64_t accesses) const {
  Reader reader = read();
  for (uint64_t count = 0; count < accesses; ++count)
    if (!reader.next())
      return range_.before;
  return accesses == 0 ? range_.from : reader.instant().next();
}

void Scan::noteFailure(size_t epoch, const std::string &sentence) const {
  const std::lock_guard lock(mutex_);
  failures_.emplace(epoch, sentence);
}

std::vector<std::string> Scan::failures() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> sentences;
  sentences.reserve(failures_.size());
  for (const auto &[epoch, sentence] : failures_)
    sentences.push_back(sentence);
  return sentences;
}

} // namespace memreel::scan
