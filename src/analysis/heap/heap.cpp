#include "analysis/heap/heap.h"

#include "analysis/caveats.h"
#include "analysis/heap/heap_journal.h"
#include "analysis/heap/heap_ledger.h"

#include <map>
#include <numeric>
#include <tsl/robin_set.h>

namespace memreel::analysis {
namespace {

/// The row of blocks that the filters leave out.
constexpr uint32_t kUnchosen = UINT32_MAX;

/// For an analysis that sees the whole trace itself, and so has nothing to wait for.
struct ImmediateMerges final : Merges {
  void add(std::function<void()> merge, size_t) override { merge(); }
};

} // namespace

HeapFieldCounts &HeapFieldCounts::operator+=(const HeapFieldCounts &other) {
  readBytes += other.readBytes;
  writtenBytes += other.writtenBytes;
  return *this;
}

scan::FilterOptions heapAccessFilters(const scan::FilterOptions &given) {
  scan::FilterOptions filters;
  filters.from = given.from;
  filters.to = given.to;
  filters.reads = given.reads;
  filters.writes = given.writes;
  return filters;
}

/// Enters the pages of journals in the ledger, in the order of the trace.
class Heap::State {
public:
  State(const Run &run, HeapOptions options) : run_(run), options_(std::move(options)), filter_(options_.blocks) {
    options_.blocks.reads = options_.blocks.writes = false;
    for (const Stream &stream : run.trace().streams())
      if (filter_.matchesThread(stream.pid, stream.thread))
        chosenStreams_.insert(stream.id);
    addJournal(immediate_);
  }

  bool needsFields() const { return options_.by == GroupBy::Field; }
  bool listsAccesses() const { return needsFields() || options_.offsets; }
  HeapJournal &wholeJournal() { return journals_.front(); }
  HeapJournal &addJournal(Merges &merges) {
    return journals_.emplace_back(merges, [this](const JournalPage &page) { merge(page); }, listsAccesses());
  }

  void finish() {
    wholeJournal().finish();
    for (const auto &[stream, block] : resized_)
      ledger_.judgeUse(block);
    for (BlockTags *tags : {&blocks_, &poolBlocks_})
      std::exchange(*tags, {}).forAll([&](uint64_t, const BlockTag &block) { ledger_.abandon(block, time_); });
    ledger_.close(time_);
  }

  HeapResult result(HeapOrder order) const {
    HeapResult result = ledger_.result(order);
    result.by = options_.by;
    result.processes = processes_.size();
    result.isPartial = isPartial(run_.trace()) || !run_.summary().failures.empty();
    if (result.isPartial)
      result.caveats.emplace_back("The trace lacks part of the run, so blocks may have been used more than this says, "
                                  "and those that look unused or unread get no advice.");
    if (result.total.neverRead.blocks + result.total.neverUsed.blocks != 0)
      noteMissingLibraryCalls(result.caveats, run_.trace(), "a block that only the library read counts as unread");
    for (HeapRow &row : result.rows)
      if (std::vector<uint64_t> &steps = row.accessesByOffset; !steps.empty()) {
        std::partial_sum(steps.begin(), steps.end(), steps.begin());
        steps.pop_back();
      }
    if (needsFields())
      result.fields = Grouping(run_.contexts(), GroupBy::Field).rank(byContext_, [](const HeapFieldCounts &counts) {
        return counts.readBytes + counts.writtenBytes;
      });
    return result;
  }

private:
  BlockTags &tagsOf(const JournalPage::Change &change) { return change.isPool ? poolBlocks_ : blocks_; }

  BlockTags::Packed *find(BlockName block) {
    const bool mayBeOfPool = !poolDeclarations_.empty() && poolDeclarations_.contains(block.declaration);
    BlockTags::Packed *tag = mayBeOfPool ? poolBlocks_.find(block.address) : nullptr;
    return tag ? tag : blocks_.find(block.address);
  }

  void merge(const JournalPage &page) {
    size_t next = 0;
    for (const JournalPage::Change &change : page.changes) {
      while (next < change.usesBefore)
        enter(page.uses[next++]);
      // An allocation ends a block at its address too, as when an arena is reset.
      release(change, time_ + change.time);
      if (change.allocator)
        allocate(change, time_ + change.time);
    }
    while (next < page.uses.size())
      enter(page.uses[next++]);
    time_ += page.duration;
  }

  void enter(const JournalPage::Use &use) {
    BlockTags::Packed *block = find(use.block);
    if (!block)
      return;
    block->read |= (use.flags & JournalPage::Use::kRead) != 0;
    block->written |= (use.flags & JournalPage::Use::kWritten) != 0;
    HeapRow &row = ledger_[block->row];
    const auto [read, written] = use.bytes;
    row.counts.readBytes += read;
    row.counts.writtenBytes += written;
    if (needsFields() && read + written != 0) {
      byContext_.resize(std::max<size_t>(byContext_.size(), use.context + 1));
      byContext_[use.context] += {read, written};
    }
    // Until the end, each entry is the difference from the one before.
    if (std::vector<uint64_t> &steps = row.accessesByOffset; use.offset + read + written < steps.size()) {
      ++steps[use.offset];
      --steps[use.offset + read + written];
    }
  }

  void release(const JournalPage::Change &change, uint64_t time) {
    const std::optional<BlockTag> block = tagsOf(change).remove(change.address);
    if (!block)
      return;
    ledger_.release(*block, time);
    if (!change.isResize || change.allocator || !resized_.emplace(change.stream, *block).second)
      ledger_.judgeUse(*block);
  }

  void allocate(const JournalPage::Change &change, uint64_t time) {
    if (change.isPool) {
      poolDeclarations_.insert(change.allocator->allocator.declaration);
      // A block that a custom allocator hands out in parts is in use, though the accesses are charged to the parts.
      if (BlockTags::Packed *arena = blocks_.findAround(change.address))
        arena->read = true;
    }
    BlockTag block{change.size, time, isChosen(change) ? rowOf(*change.allocator) : kUnchosen};
    // Through `realloc`, the contents go on being used or unused.
    if (const auto old = change.isResize ? resized_.find(change.stream) : resized_.end(); old != resized_.end()) {
      block.read = old->second.read;
      block.written = old->second.written;
      if (block.row == kUnchosen)
        ledger_.judgeUse(old->second);
      resized_.erase(old);
    }
    if (block.row == kUnchosen)
      return;
    HeapRow &row = ledger_[block.row];
    if (options_.offsets && row.counts.allocated.blocks == 0 && block.size <= kMaxOffsetsBytes)
      row.accessesByOffset.resize(block.size + 1);
    else if (row.accessesByOffset.size() != block.size + 1)
      row.accessesByOffset.clear();
    ledger_.allocate(block, {change.stream, change.tick});
    tagsOf(change).add(change.address, block);
    processes_.insert(change.address / kAddressSpace % kAddressSpaces);
  }

  /// By its thread and its address. The filters on code choose allocators.
  bool isChosen(const JournalPage::Change &change) const {
    const uint64_t address = localAddress(change.address);
    auto overlaps = [&](const scan::AddressRange &range) {
      return address <= range.last && (address >= range.first || range.first - address < change.size);
    };
    const std::vector<scan::AddressRange> &ranges = options_.blocks.addresses;
    return chosenStreams_.contains(change.stream) && (ranges.empty() || std::ranges::any_of(ranges, overlaps));
  }

  uint32_t rowOf(JournalPage::KnownAllocator &known) {
    if (!known.row)
      known.row = findRow(known.allocator);
    return *known.row;
  }

  uint32_t findRow(const Allocator &allocator) {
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
                          needsFields() ? GroupBy::Object : options_.by);
    const auto [entry, isNew] = rowsByKey_.try_emplace({keyOf(group), allocator.pool, allocator.library});
    if (isNew)
      entry->second = ledger_.addRow({std::move(group), allocator.pool, allocator.library, {}, namedAfter, {}});
    return entry->second;
  }

  const Run &run_;
  HeapOptions options_;
  scan::Filter filter_;
  tsl::robin_set<uint32_t> chosenStreams_;
  ImmediateMerges immediate_;
  std::deque<HeapJournal> journals_;

  std::map<std::tuple<std::string, bool, bool>, uint32_t> rowsByKey_;
  HeapLedger ledger_;
  uint64_t time_ = 0;
  BlockTags blocks_;
  BlockTags poolBlocks_;
  tsl::robin_set<const names::Declaration *, support::PointerHash> poolDeclarations_;
  tsl::robin_map<uint32_t, BlockTag> resized_; // by stream, between the two halves of a `realloc`
  tsl::robin_set<uint32_t> processes_;
  std::vector<HeapFieldCounts> byContext_;
};

Heap::Heap(const Run &run, const HeapOptions &options) : state_(std::make_unique<State>(run, options)) {}
Heap::~Heap() = default;
Needs Heap::needs() const { return {.blocks = true, .objects = state_->needsFields()}; }
bool Heap::takesSums() const { return !state_->listsAccesses(); }
void Heap::see(const Batch &batch) { state_->wholeJournal().see(batch); }
Observer *Heap::addWorker(Merges &merges) { return &state_->addJournal(merges); }
void Heap::finish() { state_->finish(); }
HeapResult Heap::result(HeapOrder order) const { return state_->result(order); }

} // namespace memreel::analysis
