#include "analysis/cache/cache.h"

#include "analysis/cache/cache_accesses.h"
#include "analysis/cache/miss_causes.h"
#include "analysis/cache/stream_detector.h"
#include "analysis/cache/tlb.h"
#include "analysis/finding.h"
#include "analysis/modern_cpu.h"
#include "scan/overlap.h"

namespace memreel::analysis {
namespace {

/// Processors' prefetchers follow no longer strides.
constexpr int64_t kLongestPrefetchedStride = 2048;
/// Marks an owner on its way through the outer levels, if the prefetcher asked for the line.
constexpr uint32_t kPrefetched = 1U << 31;
/// An expression that turns back more often than once in so many misses goes over the same rows again and again.
constexpr uint64_t kMissesInLongSweep = 1024;

} // namespace

double CacheCounts::cost() const {
  return static_cast<double>(l1().hidden) + kMissCost * static_cast<double>(l1().exposed) +
         kMemoryCost * static_cast<double>(ll().exposed);
}

CacheCounts &CacheCounts::operator+=(const CacheCounts &other) {
  reads += other.reads;
  writes += other.writes;
  lookups += other.lookups;
  for (size_t i = 0; i < levels.size(); ++i)
    for (auto count :
         {&LevelCounts::readMisses, &LevelCounts::writeMisses, &LevelCounts::hidden, &LevelCounts::exposed,
          &LevelCounts::compulsory, &LevelCounts::capacity, &LevelCounts::conflict, &LevelCounts::coherence})
      levels[i].*count += other.levels[i].*count;
  tlbLookups += other.tlbLookups;
  tlbMisses += other.tlbMisses;
  writeBacks += other.writeBacks;
  usedBytes += other.usedBytes;
  strides += other.strides;
  sweeps += other.sweeps;
  neighbourSweeps += other.neighbourSweeps;
  streamedBytes += other.streamedBytes;
  taken += other.taken;
  return *this;
}

struct Cache::CoreState {
  CacheModel::Core &caches;
  Tlb tlb;
  std::array<std::optional<MissCauses>, 2> causes{};
  StreamDetector streams{};
  std::array<uint64_t, 256> takenLines{}; // by a hash, those that another core's write has lately removed from L1

  uint64_t &takenSlotOf(uint64_t address) { return takenLines[support::hashToBits(address, 8)]; }
};

/// Adds what the model reports to the counts of the owner whose turn it is.
template <bool WithCauses>
struct Cache::Bookkeeper : CacheObserver {
  Cache &cache;
  CoreState *core = nullptr;
  uint32_t owner = 0;
  bool isPrefetched = false;
  uint64_t touched = 0;
  uint64_t offsetInAccess = 0; // of the address that `turnTo` is given, if that is not the access's own

  CacheCounts &counts() { return cache.counts_[owner]; }
  MissCauses &causesOf(CoreState &state, CacheLevel level) {
    return level == CacheLevel::Last ? *cache.llCauses_ : *state.causes[static_cast<size_t>(level)];
  }

  void turnTo(uint32_t next, uint64_t address) {
    owner = next & ~kPrefetched;
    isPrefetched = next & kPrefetched;
    touched = address;
  }
  uint32_t ownerOfFetch(uint32_t fetcher) const { return fetcher | (isPrefetched ? kPrefetched : 0); }
  void hit(CacheLevel level, uint64_t address) {
    if constexpr (WithCauses)
      causesOf(*core, level).hit(address);
  }
  [[gnu::always_inline]] void miss(CacheLevel level, uint64_t address) {
    if (level == CacheLevel::First) {
      if (uint64_t &taken = core->takenSlotOf(address); taken == address) [[unlikely]] {
        taken = 0;
        ++counts().taken;
      }
      isPrefetched = core->streams.predicts(address, cache.options_.shape.l1.line);
      isPrefetched |= owner != 0 && cache.followMiss(owner - 1, touched - offsetInAccess, counts());
    }
    LevelCounts &of = counts().levels[static_cast<size_t>(level)];
    ++(isPrefetched ? of.hidden : of.exposed);
    if constexpr (WithCauses) {
      const std::array<uint64_t *, kMissCauses> byCause = {&of.compulsory, &of.capacity, &of.conflict, &of.coherence};
      *byCause[static_cast<size_t>(causesOf(*core, level).miss(address))] +=
          !(isPrefetched && cache.options_.prefetcher);
    }
  }
  void writeBack(uint64_t) { ++counts().writeBacks; }
  void invalidated(unsigned number, CacheLevel level, uint64_t address) {
    if (level == CacheLevel::First)
      cache.cores_[number]->takenSlotOf(address) = address;
    if constexpr (WithCauses)
      causesOf(*cache.cores_[number], level).invalidate(address);
  }
  void retired(uint32_t fetcher, uint32_t usedBytes) { cache.counts_[fetcher].usedBytes += usedBytes; }
};

Cache::Cache(const Trace &trace, const CacheOptions &options)
    : trace_(trace), options_(options), model_(options.shape), cores_(options.shape.cores),
      llCauses_(options.causes ? std::make_unique<MissCauses>(options.shape.ll) : nullptr), counts_(1) {}

Cache::~Cache() = default;

/// A filter knows only one core, and the causes of misses take a model that hears of every hit too.
Division Cache::division() const {
  const std::vector<Stream> &streams = trace_.streams();
  const bool hasOneThread =
      std::ranges::all_of(streams, [&](const Stream &stream) { return stream.thread == streams.front().thread; });
  return hasOneThread && !options_.causes ? Division::ByTime : Division::None;
}

Observer *Cache::addWorker(Merges &merges) {
  return &filters_.emplace_back(options_.shape, merges, [this](const FilterOutput &output) { merge(output); });
}

Cache::CoreState &Cache::turnTo(uint32_t thread, const Contexts &contexts, uint32_t contextCount) {
  if (contextCount > accesses_.size()) {
    contexts_ = &contexts;
    counts_.resize(contextCount + 1);
    accesses_.resize(contextCount);
    walkers_.extend(contexts, contextCount);
    sweeps_.resize(walkers_.size());
    while (sweepOfContext_.size() < contextCount)
      sweepOfContext_.push_back(&sweeps_[walkers_.of(sweepOfContext_.size()).expression]);
  }
  sweeps_.switchTo(thread);
  CacheModel::Core &core = model_.coreOf(thread);
  std::unique_ptr<CoreState> &state = cores_[core.number];
  if (!state) {
    state = std::make_unique<CoreState>(CoreState{core, Tlb(options_.shape.tlb)});
    if (options_.causes)
      state->causes[0].emplace(options_.shape.l1);
    if (options_.causes && options_.shape.l2)
      state->causes[1].emplace(*options_.shape.l2);
  }
  return *state;
}

void Cache::see(const Batch &batch) {
  if (batch.stream == 0)
    return;
  CoreState &state = turnTo(batch.thread, *batch.contexts, batch.contextCount);
  const auto look = [&](std::span<const Touch> touches) {
    if (options_.causes)
      simulate<true, false>(touches, batch.process, state);
    else if (model_.isUsual() && options_.shape.hasUsualLinesAndPages())
      runOnModernCpu([&] { simulate<false, true>(touches, batch.process, state); });
    else
      runOnModernCpu([&] { simulate<false, false>(touches, batch.process, state); });
  };
  forEachCacheAccess(batch, look, [&](const Touch &store) {
    accesses_[store.context] += store.counted;
    counts_[ownerOf(store)].writeBacks += linesStartedBy(store, options_.shape.ll.line);
  });
}

template <bool WithCauses, bool IsUsual>
void Cache::simulate(std::span<const Touch> touches, uint32_t process, CoreState &state) {
  Bookkeeper<WithCauses> bookkeeper{{}, *this, &state};
  CacheModel::Run<Bookkeeper<WithCauses>, IsUsual> run(model_, state.caches, bookkeeper);
  const uint64_t processBase = globalAddress(process, 0);
  const uint32_t pageBytes = IsUsual ? kUsualPageBytes : options_.shape.tlb.line;
  const unsigned pageShift = std::countr_zero(pageBytes);
  const uint32_t smallest = std::min(IsUsual ? kUsualLineBytes : options_.shape.l1.line, pageBytes);
  const uint64_t *recentPages = state.tlb.recentPages();
  uint64_t *accesses = accesses_.data();
  for (const Touch &touch : touches) {
    accesses[touch.context] += touch.counted;
    const uint64_t address = processBase | localAddress(touch.address);
    const uint32_t size = touch.size;
    const uint64_t page = address >> pageShift;
    if ((static_cast<uint32_t>(address) & (smallest - 1)) + size > smallest ||
        recentPages[page % Tlb::kRecentPages] != page) [[unlikely]] {
      translate(state, address, size, ownerOf(touch));
      run.access(address, size, touch.write, ownerOf(touch));
    } else if (!run.hits(address, size, touch.write)) [[unlikely]] {
      run.accessSlowly(address, size, touch.write, ownerOf(touch));
    }
  }
}

void Cache::merge(const FilterOutput &output) {
  using Kind = FilterOutput::Kind;
  CoreState &state = turnTo(output.thread, *output.contexts, output.contextCount);
  runOnModernCpu([&] {
    Bookkeeper<false> bookkeeper{{}, *this, &state};
    CacheModel::Run<Bookkeeper<false>> run(model_, state.caches, bookkeeper);
    const NearLevel::Way *left = output.firstUsesLeft.data();
    for (const auto &[address, owner, offset, kind] : output.items) {
      bookkeeper.offsetInAccess = offset;
      if (kind == Kind::Miss) [[likely]] {
        run.fetch(address, owner);
      } else if (kind == Kind::WriteBack) {
        run.writeBack(address, owner);
      } else if (kind == Kind::FirstUse) {
        run.accessSlowly(address, 1, false, owner); // how the line is used comes when it leaves, or with the last lines
      } else if (kind == Kind::FirstUseLeft) {
        NearLevel::Way &way = *state.caches.l1.find(left->line);
        way.use(0, left->dirty, left->used);
        run.evict(way, owner);
        ++left;
      } else {
        counts_[owner].tlbMisses += state.tlb.use(address / options_.shape.tlb.line);
      }
    }
  });
  takeOverLastLines(output, state);
}

/// The L1 holds the lines of first uses that never left, and has an empty way for each of the other lines.
void Cache::takeOverLastLines(const FilterOutput &output, CoreState &state) {
  for (const NearLevel::Way &last : output.lastLines) {
    NearLevel::Way &way = state.caches.l1.choose(last.line);
    if (last.owner != FirstLevelFilter::kUnknownOwner)
      way = last;
    way.use(++state.caches.clock, last.dirty, last.used);
  }
  for (const uint64_t page : output.lastPages)
    state.tlb.use(page);
}

/// Also counts the lookups beyond the first of an access that spans lines or pages.
[[gnu::noinline]] void Cache::translate(CoreState &state, uint64_t address, uint32_t size, uint32_t owner) {
  const uint64_t last = address + size - 1;
  const unsigned lineShift = std::countr_zero(options_.shape.l1.line);
  CacheCounts &counts = counts_[owner];
  counts.lookups += (last >> lineShift) - (address >> lineShift);
  const unsigned pageShift = std::countr_zero(options_.shape.tlb.line);
  counts.tlbLookups += (last >> pageShift) - (address >> pageShift);
  for (uint64_t page = address >> pageShift; page <= last >> pageShift; ++page)
    counts.tlbMisses += state.tlb.use(page);
}

[[gnu::always_inline]] inline bool Cache::followMiss(uint32_t context, uint64_t address, CacheCounts &counts) {
  Sweep &sweep = *sweepOfContext_[context];
  if (sweep.walk.isNew()) [[unlikely]]
    sweeps_.resume(walkers_.of(context).expression);
  const Step step = sweep.walk.moveTo(address);
  const int64_t stride = sweep.walk.stride();
  if (step == Step::Strided) {
    counts.strides.add(stride);
    sweep.length += 1;
  } else if (step == Step::Irregular && sweep.length > 1 && (sweep.walk.lastStep() < 0) != (stride < 0)) {
    // The first few accesses of a sweep may hit, so whole strides between the two starts do not matter.
    auto magnitude = [](uint64_t bytes) { return std::min(bytes, -bytes); };
    const uint64_t distance = magnitude(address - sweep.start);
    const uint64_t rest = distance % magnitude(stride);
    const uint64_t aside = std::min(rest, magnitude(stride) - rest);
    ++counts.sweeps;
    counts.neighbourSweeps +=
        aside != 0 && aside < options_.shape.l1.line && distance / magnitude(stride) < sweep.length;
    sweep.start = address;
    sweep.length = 0;
  }
  return step == Step::Strided && std::abs(stride) <= kLongestPrefetchedStride;
}

void Cache::findStreams() {
  std::vector<CacheCounts> byExpression(walkers_.size());
  for (uint32_t context = 0; context < counts_.size(); ++context)
    byExpression[walkers_.of(context).expression] += counts_[context];
  for (uint32_t context = 0; context < counts_.size(); ++context) {
    const CacheCounts &all = byExpression[walkers_.of(context).expression];
    const bool usesWholeLines = all.usedBytes > all.l1().fetches() * options_.shape.l1.line / 2;
    const bool fetchesAllItUses = all.usedBytes >= all.accesses() * (*contexts_)[context].site->size / 2;
    if (usesWholeLines && fetchesAllItUses && all.sweeps <= all.l1().fetches() / kMissesInLongSweep)
      counts_[context].streamedBytes = counts_[context].usedBytes;
  }
}

void Cache::finish() {
  Bookkeeper<false> bookkeeper{{}, *this};
  model_.retireAll(bookkeeper);
  for (const FirstLevelFilter &filter : filters_) {
    for (size_t context = 0; context < filter.accessesByContext().size(); ++context) {
      const FirstLevelFilter::Counts &more = filter.countsByOwner()[context + 1];
      CacheCounts &counts = counts_[context + 1];
      accesses_[context] += filter.accessesByContext()[context];
      counts.lookups += more.extraLookups;
      counts.tlbLookups += more.extraTlbLookups;
      counts.tlbMisses += more.tlbMisses;
      counts.usedBytes += more.usedBytes;
      counts.writeBacks += more.streamedLines;
    }
  }
  counts_.erase(counts_.begin());
  for (uint32_t context = 0; context < counts_.size(); ++context) {
    CacheCounts &counts = counts_[context];
    const bool writes = (*contexts_)[context].site->kind != SiteKind::Read;
    (writes ? counts.writes : counts.reads) = accesses_[context];
    counts.lookups += counts.accesses();
    counts.tlbLookups += counts.accesses();
    for (LevelCounts &level : counts.levels)
      (writes ? level.writeMisses : level.readMisses) = options_.prefetcher ? level.exposed : level.fetches();
  }
  findStreams();
}

CacheResult Cache::result(const Grouping &grouping, CacheOrder order) const {
  auto rank = [&](const Grouping &groups, CacheOrder by) {
    return groups.rank(counts_, [by](const CacheCounts &counts) {
      const std::array misses = {counts.l1().misses(), counts.l2().misses(), counts.ll().misses(), counts.tlbMisses};
      return std::tuple(misses[static_cast<size_t>(by)], counts.l1().misses(), counts.accesses());
    });
  };
  CacheResult result;
  result.options = options_;
  result.by = grouping.by();
  result.threadsOverlap = scan::Overlap::appliesTo(trace_);
  result.coresUsed = std::ranges::count_if(cores_, [](const auto &core) { return core != nullptr; });
  result.rows = rank(grouping, order);
  for (const Row<CacheCounts> &row : result.rows)
    result.total += row.counts;
  const bool isByLine = grouping.by() == GroupBy::Line && order == CacheOrder::L1;
  result.advice = adviseOn(isByLine ? result.rows : rank(Grouping(grouping.contexts(), GroupBy::Line), CacheOrder::L1),
                           result.total, options_.shape.l1.line);
  return result;
}

} // namespace memreel::analysis
