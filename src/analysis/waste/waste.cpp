#include "analysis/waste/waste.h"

#include "analysis/caveats.h"
#include "analysis/waste/waste_memory.h"

namespace memreel::analysis {
namespace {

/// Global addresses.
struct ByteRange {
  uint64_t first;
  uint64_t end;
};

ByteRange rangeOf(uint32_t process, uint64_t address, uint64_t size) {
  const uint64_t first = globalAddress(process, address);
  return {first, first + std::min(size, kAddressSpace - localAddress(first))};
}

} // namespace

class Waste::State {
public:
  State(const Run &run, const WasteOptions &options) : run_(run), memory_(tally_, options.maxMemory) {}

  void see(const Batch &batch) {
    if (batch.followsGap)
      memory_.forget(0, UINT64_MAX, std::nullopt);
    memory_.extend(batch);
    batch.forEachInOrder([&](size_t begin, size_t end) { memory_.see(batch, begin, end); },
                         [&](const auto &event) { seeEvent(event, batch); });
  }

  void finish() {
    for (const Process &process : run_.trace().processes())
      if (const uint64_t first = globalAddress(process.id, 0); isSeenToTheEnd(process))
        memory_.forget(first, first + kAddressSpace, WasteMemory::Fate{WasteCause::Ended});
    tally_.flush();
  }

  WasteResult result(const Grouping &grouping) const {
    WasteResult result{grouping.by(), tally_.tables(grouping, releasers_), memory_.unfollowed(), {}};
    if (result.tables[static_cast<size_t>(WasteKind::DeadStore)].wasted.bytes != 0) {
      noteMissingLibraryCalls(result.caveats, run_.trace(), "output buffers count as never read");
      noteSharedMemory(result.caveats, run_.trace(), "stores that only another process reads count as never read");
    }
    return result;
  }

private:
  void seeEvent(const LibraryWrite &write, const Batch &batch) {
    const ByteRange range = rangeOf(batch.process, write.touch.address, write.touch.size);
    memory_.forget(range.first, range.end, std::nullopt);
  }

  void seeEvent(const Escape &escape, const Batch &batch) {
    const ByteRange range = rangeOf(batch.process, escape.objectAddress, escape.objectSize);
    memory_.markAsRead(range.first, range.end);
  }

  static void seeEvent(const PhaseChange &, const Batch &) {}
  static void seeEvent(const CacheHint &, const Batch &) {}

  void seeEvent(const HeapChange &change, const Batch &) {
    const ByteRange range = rangeOf(change.process, change.address, change.size);
    const std::optional<ByteRange> old = std::exchange(resized_, std::nullopt);
    const bool isRelease = change.kind == HeapEventKind::Release;
    if (old && change.isResize && !isRelease && old->first == range.first) {
      release({range.end, old->end}, change);
      return memory_.forget(old->end, range.end, std::nullopt);
    }
    if (old)
      memory_.forget(old->first, old->end, std::nullopt); // the block has moved, and the copy reads it
    if (isRelease && change.isResize)
      resized_ = range;
    else if (isRelease)
      release(range, change);
    // A custom allocator's accesses are in the trace like any others, so its events change nothing.
    else if (change.kind != HeapEventKind::PoolAllocate && change.kind != HeapEventKind::PoolRelease)
      memory_.forget(range.first, range.end, std::nullopt);
  }

  void release(ByteRange range, const HeapChange &change) {
    memory_.forget(range.first, range.end, WasteMemory::Fate{WasteCause::Released, releaserOf(change.caller)});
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
    return !run_.options().filters.to && !isPartial_ &&
           std::ranges::find(trace.processes(), process.id, &Process::forkedFrom) == trace.processes().end();
  }

  const Run &run_;
  const bool isPartial_ = isPartial(run_.trace());
  WasteTally tally_;
  WasteMemory memory_;
  std::optional<ByteRange> resized_; // the old block, between the two halves of a `realloc`
  std::vector<const SourceLocation *> releasers_;
  support::PointerMap<SourceLocation, uint32_t> releaserIds_;
};

Waste::Waste(const Run &run, const WasteOptions &options) : state_(std::make_unique<State>(run, options)) {}
Waste::~Waste() = default;
void Waste::see(const Batch &batch) { state_->see(batch); }
void Waste::finish() { state_->finish(); }
WasteResult Waste::result(const Grouping &grouping) const { return state_->result(grouping); }

} // namespace memreel::analysis
