#include "analysis/heap/heap.h"

#include "analysis/heap/heap_ledger.h"
#include "analysis/shadow.h"

#include <map>
#include <numeric>
#include <set>
#include <tsl/robin_set.h>

namespace memreel::analysis {
namespace {

constexpr uint32_t kUnchosen = UINT32_MAX;
constexpr float kLoadFactor = 0.8F;

/// Neighbouring blocks, which are often used together, get neighbouring slots.
struct BlockHash {
  size_t operator()(uint64_t address) const { return MixingHash()(address >> 8) + (address >> 4) % 16; }
};
using Blocks = tsl::robin_map<uint64_t, HeapBlock, BlockHash>; // by globalAddress

struct Allocator {
  const CallPath *path;
  const SourceLocation *caller;
  const names::Declaration *declaration;
  bool pool;
  bool library;

  bool operator==(const Allocator &) const = default;
};

struct AllocatorHash {
  size_t operator()(const Allocator &allocator) const {
    return query::PointerHash()(allocator.path) + 3 * query::PointerHash()(allocator.caller);
  }
};

bool isSamePlace(const SourceLocation &left, const SourceLocation &right) {
  return left.line == right.line && left.column == right.column && left.function == right.function;
}

} // namespace

HeapFieldCounts &HeapFieldCounts::operator+=(const HeapFieldCounts &other) {
  readBytes += other.readBytes;
  writtenBytes += other.writtenBytes;
  return *this;
}

class Heap::State {
public:
  State(const Run &run, HeapOptions options) : run_(run), options_(std::move(options)), filter_(options_.blocks) {
    options_.blocks.reads = options_.blocks.writes = false;
    blocks_.max_load_factor(kLoadFactor);
    for (const Stream &stream : run.trace().streams())
      if (filter_.matchesThread(stream.pid, stream.thread))
        chosenStreams_.insert(stream.id);
  }

  void see(const Batch &batch) {
    if (!batch.inWindow)
      return;
    time_ += batch.touches.size();
    while (isInHeap_.size() < batch.contextCount) {
      const names::Declaration *declaration = (*batch.contexts)[isInHeap_.size()].declaration;
      isInHeap_.push_back(declaration && declaration->kind == names::ObjectKind::Heap);
    }
    byContext_.resize(batch.contextCount);
    for (size_t i = 0; i < batch.touches.size(); ++i)
      if (const Touch &touch = batch.touches[i]; isInHeap_[touch.context])
        seeTouch(batch, touch, batch.placements[i].objectAddress);
  }

  void seeHeap(const HeapChange &change) {
    const HeapEvent &event = change.event;
    const uint64_t address = globalAddress(event.process, event.address);
    if (!change.inWindow || event.kind == HeapEventKind::Map)
      return;
    if (event.kind == HeapEventKind::Unmap)
      return releaseParts(address, event.size, event.position);
    if (event.kind == HeapEventKind::Release && change.object)
      releaseParts(address, change.object->size, event.position);
    const bool pool = event.kind == HeapEventKind::PoolAllocate || event.kind == HeapEventKind::PoolRelease;
    // An allocation ends a block at its address too, as when an arena is reset.
    release(address, pool, event.position);
    if (event.kind == HeapEventKind::Allocate || event.kind == HeapEventKind::PoolAllocate)
      allocate(change, address, pool);
  }

  void finish() {
    judgeLastReleased();
    for (const Blocks *blocks : {&blocks_, &poolBlocks_})
      for (const auto &entry : *blocks)
        ledger_.abandon(entry.second, time_);
    ledger_.close(time_);
  }

  HeapResult result(HeapOrder order) const {
    HeapResult result = ledger_.result(order);
    result.by = options_.by;
    result.processes = processes_.size();
    for (HeapRow &row : result.rows)
      if (std::vector<uint64_t> &steps = row.accessesByOffset; !steps.empty()) {
        std::partial_sum(steps.begin(), steps.end(), steps.begin());
        steps.pop_back();
      }
    if (options_.by == GroupBy::Field)
      result.fields = Grouping(run_.contexts(), GroupBy::Field).rank(byContext_, [](const HeapFieldCounts &counts) {
        return counts.readBytes + counts.writtenBytes;
      });
    return result;
  }

private:
  static HeapBlock *find(Blocks &blocks, uint64_t address, uint64_t offset) {
    const auto found = blocks.find(address);
    return found != blocks.end() && offset < found->second.size ? &found.value() : nullptr;
  }

  void seeTouch(const Batch &batch, const Touch &touch, uint64_t start) {
    const uint64_t address = globalAddress(batch.process, start);
    const uint64_t offset = touch.address - start;
    HeapBlock *block = poolBlocks_.empty() ? nullptr : find(poolBlocks_, address, offset);
    if (!block)
      block = find(blocks_, address, offset);
    if (!block)
      return;
    if (!touch.write)
      block->read = true;
    else if (!block->written)
      block->written = address != newest_ || !isFilling(*(*batch.contexts)[touch.context].site);
    if (!touch.counted)
      return;
    const uint64_t size = std::min<uint64_t>(touch.size, block->size - offset);
    HeapRow &row = ledger_[block->row];
    (touch.write ? row.counts.writtenBytes : row.counts.readBytes) += size;
    if (options_.by == GroupBy::Field)
      (touch.write ? byContext_[touch.context].writtenBytes : byContext_[touch.context].readBytes) += size;
    // Until the end, each entry is the difference from the one before.
    if (std::vector<uint64_t> &steps = row.accessesByOffset; !steps.empty()) {
      ++steps[offset];
      --steps[offset + size];
    }
  }

  /// What `calloc` or `realloc` itself writes is no use of a block.
  bool isFilling(const Site &site) const {
    return site.library && newestCaller_ && isSamePlace(*site.location, *newestCaller_);
  }

  void allocate(const HeapChange &change, uint64_t address, bool pool) {
    const HeapEvent &event = change.event;
    if (pool)
      markCarved(address);
    auto overlaps = [&](const query::AddressRange &range) {
      return event.address <= range.last && (event.address >= range.first || range.first - event.address < event.size);
    };
    const std::vector<query::AddressRange> &ranges = options_.blocks.addresses;
    if (!chosenStreams_.contains(event.position.stream) || (!ranges.empty() && std::ranges::none_of(ranges, overlaps)))
      return;
    const names::Object object = change.object.value_or(names::Object());
    const Allocator allocator{object.allocatedBy, event.caller, object.declaration, pool,
                              !pool && (object.byLibrary || !event.caller)};
    auto known = rows_.find(allocator);
    if (known == rows_.end())
      known = rows_.emplace(allocator, rowOf(allocator)).first;
    if (known->second == kUnchosen)
      return;

    HeapBlock block{event.size, time_, known->second};
    // A `realloc` is a release and an allocation at one position. The contents go on being used or unused.
    if (!pool && lastReleased_ && lastReleasedAt_ == event.position) {
      block.read = lastReleased_->read;
      block.written = lastReleased_->written;
      lastReleased_.reset();
    }
    HeapRow &row = ledger_[block.row];
    if (options_.offsets && row.counts.allocated.blocks == 0 && block.size <= kMaxOffsetsBytes)
      row.accessesByOffset.resize(block.size + 1);
    else if (row.accessesByOffset.size() != block.size + 1)
      row.accessesByOffset.clear();
    ledger_.allocate(block, event.position);
    (pool ? poolBlocks_ : blocks_)[address] = block;
    if (pool)
      poolStarts_.insert(address);
    else if (starts_)
      starts_->insert(address);
    processes_.insert(event.process);
    newest_ = address;
    newestCaller_ = event.caller;
  }

  void judgeLastReleased() {
    if (lastReleased_)
      ledger_.judgeUse(*lastReleased_);
  }

  void release(uint64_t address, bool pool, Position position) {
    Blocks &blocks = pool ? poolBlocks_ : blocks_;
    const auto found = blocks.find(address);
    if (found == blocks.end())
      return;
    ledger_.release(found->second, time_);
    judgeLastReleased();
    lastReleased_ = found->second;
    lastReleasedAt_ = position;
    blocks.erase(found);
    if (pool)
      poolStarts_.erase(address);
    else if (starts_)
      starts_->erase(address);
  }

  /// The parts of an arena end with it.
  void releaseParts(uint64_t address, uint64_t size, Position position) {
    for (auto part = poolStarts_.lower_bound(address); part != poolStarts_.end() && *part - address < size;)
      release(*part++, true, position);
  }

  /// A block that a custom allocator hands out in parts is in use, though the accesses are charged to the parts.
  void markCarved(uint64_t address) {
    if (!starts_) {
      starts_.emplace();
      for (const auto &entry : blocks_)
        starts_->insert(entry.first);
    }
    if (auto after = starts_->upper_bound(address); after != starts_->begin())
      if (const uint64_t start = *--after; HeapBlock *block = find(blocks_, start, address - start))
        block->read = true;
  }

  uint32_t rowOf(const Allocator &allocator) {
    const bool wantsOwn = !run_.options().innermost;
    const SourceLocation *line = wantsOwn ? ownLine(allocator.caller) : nullptr;
    if (wantsOwn && !line)
      line = ownLine(allocator.path);
    if (!line)
      line = allocator.caller;
    // As in the blocks' name, a wrapper such as xmalloc stands for its caller.
    const SourceLocation *named = allocator.declaration ? allocator.declaration->location : nullptr;
    const SourceLocation nowhere;
    auto matches = [&](const SourceLocation *at) { return filter_.matchesSite({.location = at ? at : &nowhere}); };
    if (!matches(allocator.caller) && !matches(line) && !matches(named))
      return kUnchosen;
    const SourceLocation *namedAfter = line && named && wantsOwn ? named : line;
    if (options_.by != GroupBy::Stack)
      line = namedAfter;

    // A path starts with the allocating call.
    const Site site{.location = allocator.path ? nullptr : allocator.caller};
    Group group = groupOf({&site, line, allocator.path, allocator.caller ? allocator.declaration : nullptr},
                          options_.by == GroupBy::Field ? GroupBy::Object : options_.by);
    const auto [entry, isNew] = rowsByKey_.try_emplace({keyOf(group), allocator.pool, allocator.library});
    if (isNew)
      entry->second = ledger_.addRow({std::move(group), allocator.pool, allocator.library, {}, namedAfter, {}});
    return entry->second;
  }

  const Run &run_;
  HeapOptions options_;
  query::Filter filter_;
  tsl::robin_set<uint32_t> chosenStreams_;
  tsl::robin_map<Allocator, uint32_t, AllocatorHash> rows_;
  std::map<std::tuple<std::string, bool, bool>, uint32_t> rowsByKey_;
  HeapLedger ledger_;
  uint64_t time_ = 0;

  Blocks blocks_;
  Blocks poolBlocks_;
  std::optional<std::set<uint64_t>> starts_; // of `blocks_`, once there is a pool
  std::set<uint64_t> poolStarts_;
  std::optional<HeapBlock> lastReleased_;
  Position lastReleasedAt_;
  uint64_t newest_ = 0;
  const SourceLocation *newestCaller_ = nullptr;
  std::set<uint32_t> processes_;
  std::vector<uint8_t> isInHeap_; // by context
  std::vector<HeapFieldCounts> byContext_;
};

Heap::Heap(const Run &run, const HeapOptions &options) : state_(std::make_unique<State>(run, options)) {}
Heap::~Heap() = default;
void Heap::see(const Batch &batch) { state_->see(batch); }
void Heap::seeHeap(const HeapChange &change) { state_->seeHeap(change); }
void Heap::finish() { state_->finish(); }
HeapResult Heap::result(HeapOrder order) const { return state_->result(order); }

} // namespace memreel::analysis
