#include "analysis/cache/cache.h"

#include "analysis/cache/miss_causes.h"
#include "analysis/cache/tlb.h"

namespace memreel::analysis {
namespace {

constexpr uint32_t kUsualLine = 64;
constexpr unsigned kUsualPageShift = 12;

uint32_t ownerOf(const Touch &touch) { return touch.counted ? touch.context + 1 : 0; }

} // namespace

CacheCounts &CacheCounts::operator+=(const CacheCounts &other) {
  reads += other.reads;
  writes += other.writes;
  lookups += other.lookups;
  for (size_t i = 0; i < levels.size(); ++i)
    for (auto count : {&LevelCounts::readMisses, &LevelCounts::writeMisses, &LevelCounts::compulsory,
                       &LevelCounts::capacity, &LevelCounts::conflict, &LevelCounts::coherence})
      levels[i].*count += other.levels[i].*count;
  tlbMisses += other.tlbMisses;
  writeBacks += other.writeBacks;
  usedBytes += other.usedBytes;
  strides += other.strides;
  sweeps += other.sweeps;
  neighbourSweeps += other.neighbourSweeps;
  return *this;
}

struct Cache::CoreState {
  Tlb tlb;
  std::array<std::optional<MissCauses>, 2> causes{};
};

template <bool WithCauses>
struct Cache::Observer : CacheObserver {
  Cache &cache;
  CoreState *core = nullptr;
  Sweep *sweeps = nullptr;
  uint32_t thread = 0;
  uint32_t owner = 0;
  uint64_t touched = 0;

  CacheCounts &counts() { return cache.counts_[owner]; }
  MissCauses &causesOf(CoreState &state, CacheLevel level) {
    return level == CacheLevel::Last ? *cache.llCauses_ : *state.causes[static_cast<size_t>(level)];
  }

  void turnTo(uint32_t next, uint64_t address) {
    owner = next;
    touched = address;
  }
  void hit(CacheLevel level, uint64_t address) {
    if constexpr (WithCauses)
      causesOf(*core, level).hit(address);
  }
  [[gnu::always_inline]] void miss(CacheLevel level, uint64_t address) {
    LevelCounts &of = counts().levels[static_cast<size_t>(level)];
    ++of.readMisses; // `finish` moves those of writes
    if constexpr (WithCauses) {
      const std::array<uint64_t *, kMissCauses> byCause = {&of.compulsory, &of.capacity, &of.conflict, &of.coherence};
      ++*byCause[static_cast<size_t>(causesOf(*core, level).miss(address))];
    }
    if (level == CacheLevel::First && owner != 0)
      cache.followMiss(sweeps[cache.walkers_.of(owner - 1).expression], touched, thread, counts());
  }
  void writeBack(uint64_t) { ++counts().writeBacks; }
  void invalidated(unsigned number, CacheLevel level, uint64_t address) {
    if constexpr (WithCauses)
      causesOf(*cache.cores_[number], level).invalidate(address);
  }
  void retired(uint32_t fetcher, uint32_t usedBytes) { cache.counts_[fetcher].usedBytes += usedBytes; }
};

Cache::Cache(const CacheOptions &options)
    : options_(options), model_(options.shape), cores_(options.shape.cores),
      llCauses_(options.causes ? std::make_unique<MissCauses>(options.shape.ll) : nullptr), counts_(1) {}

Cache::~Cache() = default;

void Cache::see(const Batch &batch) {
  counts_.resize(batch.contextCount + 1);
  accesses_.resize(batch.contextCount);
  contexts_ = batch.contexts;
  walkers_.extend(*batch.contexts, batch.contextCount);
  CacheModel::Core &core = model_.coreOf(batch.thread);
  std::unique_ptr<CoreState> &state = cores_[core.number];
  if (!state) {
    state = std::make_unique<CoreState>(CoreState{Tlb(options_.shape.tlb)});
    if (options_.causes)
      state->causes[0].emplace(options_.shape.l1);
    if (options_.causes && options_.shape.l2)
      state->causes[1].emplace(*options_.shape.l2);
  }
  if (options_.causes)
    simulate<true, false>(batch, core, *state);
  else if (model_.isUsual() && options_.shape.tlb.line == 1U << kUsualPageShift)
    simulate<false, true>(batch, core, *state);
  else
    simulate<false, false>(batch, core, *state);
}

template <bool WithCauses, bool IsUsual>
void Cache::simulate(const Batch &batch, CacheModel::Core &core, CoreState &state) {
  Observer<WithCauses> observer{{}, *this, &state, walkers_.statesOf(sweeps_, batch.thread).data(), batch.thread};
  CacheModel::Run<Observer<WithCauses>, IsUsual> run(model_, core, observer);
  const uint32_t process = batch.process;
  const unsigned pageShift = IsUsual ? kUsualPageShift : std::countr_zero(options_.shape.tlb.line);
  const uint32_t smallest = IsUsual ? kUsualLine : std::min(options_.shape.l1.line, options_.shape.tlb.line);
  const uint64_t *recentPages = state.tlb.recentPages();
  uint64_t *accesses = accesses_.data();
  for (const Touch &touch : batch.touches) {
    accesses[touch.context] += touch.counted;
    const uint64_t address = globalAddress(process, touch.address);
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

/// Also counts the lookups beyond the first of an access that spans lines.
[[gnu::noinline]] void Cache::translate(CoreState &state, uint64_t address, uint32_t size, uint32_t owner) {
  const uint64_t last = address + size - 1;
  const unsigned lineShift = std::countr_zero(options_.shape.l1.line);
  CacheCounts &counts = counts_[owner];
  counts.lookups += (last >> lineShift) - (address >> lineShift);
  const unsigned pageShift = std::countr_zero(options_.shape.tlb.line);
  for (uint64_t page = address >> pageShift; page <= last >> pageShift; ++page)
    counts.tlbMisses += state.tlb.use(page);
}

void Cache::followMiss(Sweep &sweep, uint64_t address, uint32_t thread, CacheCounts &counts) const {
  const Step step = sweep.walk.moveTo(address, thread);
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
}

void Cache::finish() {
  Observer<false> observer{{}, *this};
  model_.retireAll(observer);
  counts_.erase(counts_.begin());
  for (uint32_t context = 0; context < counts_.size(); ++context) {
    CacheCounts &counts = counts_[context];
    const bool writes = (*contexts_)[context].site->kind == SiteKind::Write;
    (writes ? counts.writes : counts.reads) = accesses_[context];
    counts.lookups += counts.accesses();
    for (LevelCounts &level : counts.levels)
      if (writes)
        std::swap(level.readMisses, level.writeMisses);
  }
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
