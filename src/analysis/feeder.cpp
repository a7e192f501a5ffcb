#include "analysis/feeder.h"

#include "analysis/modern_cpu.h"
#include "scan/happens_before.h"
#include "scan/heap_notes.h"

#include <cstring>

namespace memreel::analysis {
namespace {

/// A block is published once it holds this much of wide values, or this many batches or events.
constexpr size_t kMostWideBytes = 256 << 10;
constexpr size_t kMostBatches = 1024;
constexpr size_t kMostEvents = 2048;
/// A run of ticks is cut to the room in its block, which sums may never use up.
constexpr size_t kLeastRoomForSums = 256;

/// For an access that no member of the object's struct explains: one to padding, or inside a nested array of structs.
uint64_t offsetInOuter(const names::Object &object, const names::Type &outer, uint64_t address) {
  // What follows the last instance belongs to its flexible array, if it has one.
  const uint64_t offset = address - object.address + object.offset;
  if (offset < outer.size)
    return offset;
  const uint64_t count = std::max<uint64_t>(object.count * object.type->size / outer.size, 1);
  return offset - std::min(offset / outer.size, count - 1) * outer.size;
}

/// A note, or a call that gives pointers to untraced code.
bool isEvent(const replay::ReplaySite &site) {
  return site.note != format::Note::None || (site.callsUntraced && site.callee && !site.callee->pointers.empty());
}

HeapChange changeOf(const scan::HeapChange &noted, const names::Object *object) {
  const HeapEvent &event = noted.event;
  HeapChange change{.kind = event.kind,
                    .isResize = noted.isResize(),
                    .process = event.process,
                    .address = event.address,
                    .size = event.size,
                    .position = event.position,
                    .caller = event.caller};
  if (object) {
    change.size = event.size != 0 ? event.size : object->size;
    change.byLibrary = object->byLibrary;
    change.declaration = object->declaration;
    change.path = object->allocatedBy;
  }
  return change;
}

} // namespace

Feeder::Feeder(const RunOptions &options, const Needs &needs, Contexts &contexts, const names::Names *names,
               BlockOutlet &outlet)
    : needs_(needs), filtersAddresses_(!options.filters.addresses.empty()), filter_(options.filters),
      contexts_(contexts), finder_(contexts, filter_, needs.stacks, options.innermost), outlet_(outlet) {
  if (!needs.placements())
    return;
  scene_.emplace(*names);
  scene_->onHeapChange(
      [this](const scan::HeapChange &change, const names::Object *object) { addHeapChange(changeOf(change, object)); },
      false);
}

void Feeder::feed(scan::Reader &reader, bool inWindow) {
  start(reader, inWindow);
  while (feedMore()) {
  }
}

void Feeder::start(scan::Reader &reader, bool inWindow) {
  reader_ = &reader;
  inWindow_ = inWindow;
  gapCount_ = 0;
  untouched_ = {};
  if (scene_)
    scene_->follow(reader);
}

bool Feeder::feedMore() {
  const bool withExtras = needs_.values || needs_.ticks || filtersAddresses_;
  const bool hasMore =
      needs_.sums      ? feedRuns<Naming::SummedBlocks, false>()
      : needs_.objects ? (withExtras ? feedRuns<Naming::Objects, true>() : feedRuns<Naming::Objects, false>())
      : needs_.blocks  ? (withExtras ? feedRuns<Naming::Blocks, true>() : feedRuns<Naming::Blocks, false>())
                       : (withExtras ? feedRuns<Naming::None, true>() : feedRuns<Naming::None, false>());
  if (!hasMore && gapCount_ != reader_->gapCount())
    openBatch(nullptr);
  publishBlock();
  return hasMore;
}

void Feeder::addCountsTo(RunSummary &summary) const {
  summary.seen += counts_.seen;
  summary.counted += counts_.counted;
  summary.uncertain += counts_.uncertain;
}

template <Feeder::Naming With, bool WithExtras>
bool Feeder::feedRuns() {
  while (scan::Walker *walker = reader_->nextRun()) {
    if (!isBatchFor(*walker))
      openBatch(walker);
    takeRun<With, WithExtras>(*walker);
    if (block_->touches.size() - filled_ < (With == Naming::SummedBlocks ? kLeastRoomForSums : 1) ||
        wideBytes_ >= kMostWideBytes || block_->events.size() >= kMostEvents)
      return true;
  }
  return false;
}

template <Feeder::Naming With, bool WithExtras>
[[gnu::flatten]] void Feeder::takeRun(scan::Walker &walker) {
  Block &block = *block_;
  Touch *const touches = block.touches.data();
  Placement *const placements = block.placements.data();
  uint64_t *const values = needs_.values ? block.values.data() : nullptr;
  uint64_t *const ticks = needs_.ticks ? block.ticks.data() : nullptr;
  uint32_t *const times = block.times.data();
  size_t at = filled_;
  const CallPath *path = nullptr; // found when it is first needed

  // The walker shows only accesses. With no sieve, it has passed a record for each tick between two of them.
  const scan::Record *const first = walker.nextRecord();
  const uint64_t firstTick = walker.tickOf(*first);
  const scan::Record *unseen = first;
  const auto takeOthersBefore = [&](const scan::Record *end) __attribute__((always_inline)) {
    for (; unseen != end; ++unseen) {
      if (With == Naming::None ? unseen->site->note != format::Note::None : isEvent(*unseen->site)) [[unlikely]] {
        filled_ = at;
        takeEvent<With>(*unseen, walker);
      }
    }
  };

  const auto take = [&](const scan::Record &record) __attribute__((always_inline)) {
    takeOthersBefore(&record);
    unseen = &record + 1;
    if constexpr (With == Naming::SummedBlocks) {
      if (const uint32_t earlier = repeats_.touchLike(record); earlier != RepeatFinder::kNone) {
        ++times[earlier];
        return;
      }
      times[at] = 1;
    }
    ContextFinder::Entry::Rest rest = With == Naming::None ? finder_.plainRestOf(*record.site) : decltype(rest)();
    if (rest.size == 0) {
      ContextFinder::Entry &entry = finder_.entryOf(*record.site);
      uint32_t size = entry.rest.size;
      const bool isOnSamePath = path && entry.path == path && size != 0;
      if (!entry.isPlain && !isOnSamePath) [[unlikely]] {
        filled_ = at;
        size = prepare(entry, record, walker, path) != 0 ? entry.rest.size : takeUnusual(record, walker);
        if (size == 0)
          return;
      }
      if constexpr (With != Naming::None) {
        placements[at] = place<With>(entry, record, size, at);
        prepareToWriteAfter(placements + at);
      }
      rest = entry.rest;
      rest.size = size;
    }
    Touch &touch = touches[at];
    static_assert(offsetof(Touch, context) + sizeof rest == sizeof touch);
    prepareToWriteAfter(&touch);
    touch.address = record.address;
    std::memcpy(reinterpret_cast<char *>(&touch) + offsetof(Touch, context), &rest, sizeof rest);
    if constexpr (WithExtras) {
      if (values) {
        values[at] = valueOf(record, rest.size);
        prepareToWriteAfter(values + at);
      }
      if (ticks) {
        ticks[at] = walker.tickOf(record);
        prepareToWriteAfter(ticks + at);
      }
      if (filtersAddresses_ && touch.counted) [[unlikely]] {
        const Access &access = *walker.describe(record);
        touch.counted = filter_.matches(access, walker.instant());
      }
    }
    ++at;
  };
  walker.takeTicks(block.touches.size() - at, take, [&] { path = nullptr; });
  takeOthersBefore(first + (walker.instant().tick + 1 - firstTick));
  filled_ = at;
}

[[gnu::always_inline]] inline uint32_t Feeder::prepare(ContextFinder::Entry &entry, const scan::Record &record,
                                                       scan::Walker &walker, const CallPath *&path) {
  const bool isNew = !entry.isLoaded;
  if (isNew)
    finder_.load(entry, *record.site);
  if (entry.needsPath && !path)
    path = finder_.representativeOf(walker.calls().path());
  if ((entry.needsPath && std::exchange(entry.path, path) != path) || isNew)
    finder_.update(entry, *record.site);
  return entry.rest.size;
}

[[gnu::noinline]] uint32_t Feeder::takeUnusual(const scan::Record &record, scan::Walker &walker) {
  if (record.site->streaming)
    addEvent(walker.tickOf(record), CacheHint{CacheHint::Streaming});
  const size_t size = record.bytes().size();
  return untouched_.holds(*record.site, record.address, size) ? 0 : size;
}

template <Feeder::Naming With>
[[gnu::noinline]] void Feeder::takeEvent(const scan::Record &record, scan::Walker &walker) {
  using format::Note;
  const replay::ReplaySite &site = *record.site;
  const uint64_t tick = walker.tickOf(record);
  const auto preparedEntry = [&]() -> ContextFinder::Entry & {
    ContextFinder::Entry &entry = finder_.entryOf(site);
    const CallPath *path = nullptr;
    prepare(entry, record, walker, path);
    return entry;
  };
  if (scan::SyncEvent::of(record).isStructure()) {
    addEvent(tick, PhaseChange{site.note, record.address, record.value});
  } else if (site.note == Note::Prefetch) {
    addEvent(tick, CacheHint{CacheHint::Prefetch, {record.address, preparedEntry().rest.context, 1, false, false}});
  } else if (format::changesBytes(site.note) && record.value != 0) {
    ContextFinder::Entry &entry = preparedEntry();
    const auto size = static_cast<uint16_t>(std::min<uint64_t>(record.value, UINT16_MAX));
    const Placement placement = With == Naming::None ? Placement() : place<With>(entry, record, size);
    const bool counted =
        inWindow_ && !filtersAddresses_ && entry.rest.counted && filter_.matchesThread(batch_->pid, batch_->thread);
    addEvent(tick, LibraryWrite{{record.address, entry.rest.context, size, true, counted},
                                placement,
                                scan::writesLock(site.note)});
  } else if (site.note == Note::None) {
    for (size_t i = 0; i < site.callee->pointers.size(); ++i) {
      const bool mayRead = site.callee->pointers[i].uses & (format::kMayRead | format::kMayKeep);
      if (const names::Object *object =
              mayRead ? scene_->objectAt(batch_->process, record.pointerArgument(i)) : nullptr)
        addEvent(tick, Escape{object->address, object->size, object->declaration});
    }
  }
}

template <Feeder::Naming With>
Placement Feeder::place(ContextFinder::Entry &entry, const scan::Record &record, uint32_t size, uint32_t touch) {
  names::Target target;
  if constexpr (With == Naming::Objects) {
    target = scene_->resolve(record);
  } else {
    const names::Scene::BlockAnswer answer = scene_->resolveBlock(record);
    target.object = answer.object;
    if (With == Naming::SummedBlocks && touch != RepeatFinder::kNone && entry.rest.size != 0)
      repeats_.remember(record, touch, answer);
  }
  const names::Object *object = target.object;
  const names::Declaration *declaration = object ? object->declaration : nullptr;
  if (entry.declaration != declaration ||
      (With == Naming::Objects && (entry.member != target.member || (object && entry.type != object->type))))
      [[unlikely]] {
    entry.declaration = declaration;
    entry.member = target.member;
    entry.type = object && With == Naming::Objects ? object->type : nullptr;
    finder_.update(entry, *record.site);
  }
  if (!object)
    return {};
  Placement placement{object->address, 0, 0,
                      static_cast<uint16_t>(std::min<uint64_t>(size, object->address + object->size - record.address))};
  if (With == Naming::Objects && entry.outer) {
    const uint64_t inRecord = target.member ? record.address - target.recordAddress : 0;
    const uint64_t inOuter = entry.isRecordOuter ? inRecord : offsetInOuter(*object, *entry.outer, record.address);
    placement.outerOffset = std::min<uint64_t>(inOuter, UINT32_MAX);
    placement.recordOffset = std::min<uint64_t>(inRecord, UINT16_MAX);
  }
  return placement;
}

[[gnu::always_inline]] inline uint64_t Feeder::valueOf(const scan::Record &record, uint32_t size) {
  if (record.site->size - 1 < sizeof record.value) [[likely]]
    return record.value & ~uint64_t{0} >> (64 - 8 * size);
  const std::span<const uint8_t> bytes = record.bytes();
  if (size <= sizeof(uint64_t)) {
    uint64_t value = 0;
    std::memcpy(&value, bytes.data(), size);
    return value;
  }
  std::vector<uint8_t> &wide = block_->wideValues;
  if (wideBytes_ + size > wide.size()) [[unlikely]]
    wide.resize(2 * (wideBytes_ + size));
  uint8_t *const place = wide.data() + wideBytes_;
  constexpr size_t kVectorBytes = 16;
  size == kVectorBytes ? std::memcpy(place, bytes.data(), kVectorBytes) : std::memcpy(place, bytes.data(), size);
  prepareToWriteAfter(place);
  return std::exchange(wideBytes_, wideBytes_ + size);
}

bool Feeder::isBatchFor(const scan::Walker &walker) const {
  return batch_ && epoch_ == walker.epoch() && isUncertain_ == walker.isUncertain() && gapCount_ == reader_->gapCount();
}

/// Without a walker, the batch is only for events or a gap.
void Feeder::openBatch(const scan::Walker *walker) {
  closeBatch();
  if (block_ && block_->batches.size() >= kMostBatches)
    publishBlock();
  if (!block_) {
    block_ = &outlet_.nextBlock();
    block_->batches.clear();
    block_->events.clear();
    filled_ = wideBytes_ = 0;
  }
  Batch &batch = batch_.emplace();
  batch.inWindow = inWindow_;
  batch.followsGap = std::exchange(gapCount_, reader_->gapCount()) != reader_->gapCount();
  firstTouch_ = filled_;
  firstEvent_ = block_->events.size();
  epoch_ = walker ? walker->epoch() : nullptr;
  if (!walker)
    return;
  const Stream &stream = walker->stream();
  batch.process = stream.process;
  batch.pid = stream.pid;
  batch.thread = stream.thread;
  batch.stream = stream.id;
  batch.epoch = reader_->trace().contents().indexOf(*epoch_);
  isUncertain_ = walker->isUncertain();
}

void Feeder::closeBatch() {
  if (!batch_)
    return;
  repeats_.forgetAll();
  Block &block = *block_;
  Batch batch = *std::exchange(batch_, std::nullopt);
  const std::span<Touch> touches(block.touches.data() + firstTouch_, filled_ - firstTouch_);
  batch.touches = touches;
  const size_t events = block.events.size() - firstEvent_;
  if (touches.empty() && events == 0 && !batch.followsGap)
    return;
  batch.placements = needs_.placements() ? block.placements.data() + firstTouch_ : nullptr;
  batch.values = needs_.values ? block.values.data() + firstTouch_ : nullptr;
  batch.ticks = needs_.ticks ? block.ticks.data() + firstTouch_ : nullptr;
  batch.times = needs_.sums ? block.times.data() + firstTouch_ : nullptr;
  batch.contexts = &contexts_;
  batch.contextCount = finder_.contextCount();
  block.batches.push_back(batch);
  eventCounts_.push_back(events);

  const bool mayCount = inWindow_ && filter_.matchesThread(batch.pid, batch.thread);
  if (!mayCount)
    for (Touch &touch : touches)
      touch.counted = false;
  const uint64_t seen = batch.accessesIn(0, touches.size());
  uint64_t counted = mayCount ? seen : 0;
  if (mayCount && !filter_.matchesEveryAccess())
    for (size_t i = 0; i < touches.size(); ++i)
      counted -= touches[i].counted ? 0 : batch.accessesIn(i, i + 1);
  counts_.seen += seen;
  counts_.counted += counted;
  counts_.uncertain += isUncertain_ ? counted : 0;
}

void Feeder::publishBlock() {
  closeBatch();
  if (!block_)
    return;
  // Only now do these two vectors stay where they are.
  const Event *events = block_->events.data();
  for (size_t i = 0; i < eventCounts_.size(); events += eventCounts_[i++]) {
    block_->batches[i].wideValues = block_->wideValues.data();
    block_->batches[i].events = {events, eventCounts_[i]};
  }
  eventCounts_.clear();
  block_ = nullptr;
  outlet_.publish();
}

/// It comes between two runs of ticks.
void Feeder::addHeapChange(const HeapChange &change) {
  if (block_ && block_->events.size() >= kMostEvents)
    publishBlock();
  if (!batch_ || gapCount_ != reader_->gapCount())
    openBatch(nullptr);
  addEvent(0, change);
  repeats_.forgetAll();
}

void Feeder::addEvent(uint64_t tick, const decltype(Event::what) &what) {
  block_->events.push_back({static_cast<uint32_t>(filled_ - firstTouch_), tick, what});
}

} // namespace memreel::analysis
