#include "analysis/waste/waste.h"

#include "analysis/waste/waste_memory.h"

namespace memreel::analysis {
namespace {

constexpr uint64_t kAddressSpace = uint64_t{1} << 48;
constexpr size_t kMaxReleases = 64;

struct Range {
  uint64_t first;
  uint64_t end;
};

Range rangeOf(const HeapEvent &event, uint64_t size) {
  const uint64_t first = globalAddress(event.process, event.address);
  return {first, first + std::min(size, kAddressSpace - first % kAddressSpace)};
}

} // namespace

class Waste::State {
public:
  State(const Run &run, const WasteOptions &options) : run_(run), memory_(tally_, options.maxMemory) {}

  void see(const Batch &batch) {
    settleReleases([&](const Release &release) { return release.position.stream == batch.start.stream; });
    memory_.see(batch);
  }

  void seeHeap(const HeapChange &change) {
    const HeapEvent &event = change.event;
    const Range range = rangeOf(event, event.size);
    if (event.kind == HeapEventKind::Allocate && reallocates(event, range))
      return;
    settleReleases([&](const Release &release) {
      return release.position.stream == event.position.stream || releases_.size() >= kMaxReleases ||
             (release.range.first < range.end && range.first < release.range.end);
    });
    // A custom allocator's accesses are in the trace like any others, so its events change nothing.
    if (event.kind == HeapEventKind::Release && change.object)
      releases_.push_back({rangeOf(event, change.object->size), event.position, releaserOf(event.caller)});
    else if (event.kind != HeapEventKind::PoolAllocate)
      memory_.forget(range.first, range.end, std::nullopt);
  }

  void seeGap() {
    settleReleases([](const Release &) { return true; });
    memory_.forget(0, UINT64_MAX, std::nullopt);
  }

  void finish() {
    settleReleases([](const Release &) { return true; });
    for (const Process &process : run_.trace().processes())
      if (const uint64_t first = globalAddress(process.id, 0); isSeenToTheEnd(process))
        memory_.forget(first, first + kAddressSpace, WasteMemory::Fate{WasteCause::Ended});
    tally_.flush();
  }

  WasteResult result(const Grouping &grouping) const {
    return {grouping.by(), tally_.tables(grouping, releasers_), memory_.unfollowed()};
  }

private:
  /// It waits for its stream's next step, which tells a `free` from the first half of a `realloc`.
  struct Release {
    Range range;
    Position position;
    uint32_t releaser;
  };

  template <class Predicate>
  void settleReleases(const Predicate &isDue) {
    std::erase_if(releases_, [&](const Release &release) {
      const bool due = isDue(release);
      if (due)
        memory_.forget(release.range.first, release.range.end,
                       WasteMemory::Fate{WasteCause::Released, release.releaser});
      return due;
    });
  }

  bool reallocates(const HeapEvent &event, Range range) {
    const auto release = std::ranges::find(releases_, event.position, &Release::position);
    if (release == releases_.end())
      return false;
    const Range old = release->range;
    const uint32_t releaser = release->releaser;
    releases_.erase(release);
    if (old.first != range.first) {
      memory_.forget(old.first, old.end, std::nullopt); // the copy reads it
      return false;
    }
    memory_.forget(range.end, old.end, WasteMemory::Fate{WasteCause::Released, releaser});
    memory_.forget(old.end, range.end, std::nullopt);
    return true;
  }

  uint32_t releaserOf(const SourceLocation *caller) {
    if (!caller)
      return WasteTally::kNoContext;
    const auto [entry, isNew] = releaserIds_.try_emplace(caller, releasers_.size());
    if (isNew) {
      const SourceLocation *own = run_.options().innermost ? nullptr : ownLine(caller);
      releasers_.push_back(own ? own : caller);
    }
    return entry->second;
  }

  /// Otherwise its last stores may be read where the replay does not look.
  bool isSeenToTheEnd(const Process &process) const {
    const Trace &trace = run_.trace();
    return !run_.options().filters.to && trace.gaps().empty() && !trace.recording().startedPaused &&
           std::ranges::find(trace.processes(), process.id, &Process::forkedFrom) == trace.processes().end();
  }

  const Run &run_;
  WasteTally tally_;
  WasteMemory memory_;
  std::vector<Release> releases_;
  std::vector<const SourceLocation *> releasers_;
  query::PointerMap<SourceLocation, uint32_t> releaserIds_;
};

Waste::Waste(const Run &run, const WasteOptions &options) : state_(std::make_unique<State>(run, options)) {}
Waste::~Waste() = default;
void Waste::see(const Batch &batch) { state_->see(batch); }
void Waste::seeHeap(const HeapChange &change) { state_->seeHeap(change); }
void Waste::seeGap() { state_->seeGap(); }
void Waste::finish() { state_->finish(); }
WasteResult Waste::result(const Grouping &grouping) const { return state_->result(grouping); }

} // namespace memreel::analysis
