// Boils a part of a trace down to what `heap` needs of it: the allocations and releases, and between them how much of
// each block was read and written. It needs nothing of earlier parts, so any worker can do it.
#pragma once

#include "analysis/analysis.h"

#include <deque>

namespace memreel::analysis {

/// All that decides which row a block belongs to.
struct Allocator {
  const CallPath *path;
  const SourceLocation *caller;
  const names::Declaration *declaration;
  bool pool;
  bool library;

  bool operator==(const Allocator &) const = default;
};

/// A pool's first block may start where the block that it is carved from does, so the address alone will not do.
struct BlockName {
  uint64_t address = 0; // a global one; zero for memory outside the heap
  const names::Declaration *declaration = nullptr;

  bool operator==(const BlockName &) const = default;
};

/// Some of a journal.
struct JournalPage {
  /// The row is for the merge to fill in.
  struct KnownAllocator {
    Allocator allocator;
    std::optional<uint32_t> row;
  };
  struct Change {
    uint64_t address; // a global one
    uint64_t size;
    KnownAllocator *allocator; // null for a release
    uint64_t tick;
    uint32_t stream;
    uint32_t time;       // accesses since the start of the page
    uint16_t usesBefore; // in the page
    bool isResize;
    bool isPool;
  };
  struct Use {
    enum Flags : uint8_t { kRead = 1, kWritten = 2 };

    BlockName block{};
    std::array<uint64_t, 2> bytes{}; // that were counted: read, and written
    // These two only if each access has a Use of its own.
    uint32_t context = 0;
    uint16_t offset = 0; // at most 65,535
    uint8_t flags = 0;   // whatever the filters
  };

  std::vector<Change> changes;
  std::vector<Use> uses;
  uint32_t duration = 0;
};

class HeapJournal final : public Observer {
public:
  /// With `listsAccesses`, each access to a block has a Use of its own. Otherwise a Use sums up many.
  HeapJournal(Merges &merges, std::function<void(const JournalPage &)> merge, bool listsAccesses)
      : merges_(merges), merge_(std::move(merge)), listsAccesses_(listsAccesses) {}

  void see(const Batch &batch) override;
  void finish() override;

private:
  static constexpr unsigned kOpenUseBits = 12;

  struct OfContext {
    const names::Declaration *declaration; // null outside the heap
    uint64_t addressMask;                  // zero outside the heap
    uint8_t flags;
  };
  struct AllocatorHash {
    size_t operator()(const Allocator &allocator) const;
  };

  bool isOfAllocator(const Site &site, const Batch &batch) const;
  JournalPage::Use &slotOf(uint64_t address);
  /// Closes the Use of another block that has the slot.
  JournalPage::Use &openUse(BlockName block);
  void sumUp(const Batch &batch, size_t begin, size_t end);
  void list(const Batch &batch, size_t begin, size_t end);
  void close(JournalPage::Use &use, BlockName next);
  void add(const JournalPage::Use &use);
  void seeEvent(const HeapChange &change, const Batch &);
  void seeEvent(const LibraryWrite &write, const Batch &batch);
  void seeEvent(const Escape &escape, const Batch &batch);
  static void seeEvent(const PhaseChange &, const Batch &) {}
  static void seeEvent(const CacheHint &, const Batch &) {}
  void turnPage();

  Merges &merges_;
  std::function<void(const JournalPage &)> merge_;
  const bool listsAccesses_;
  std::vector<OfContext> contexts_;
  /// The sums of recently used blocks, by a hash of their addresses. The first takes the accesses outside the heap.
  std::vector<JournalPage::Use> openUses_{(size_t{1} << kOpenUseBits) + 1};
  std::deque<JournalPage::KnownAllocator> allocators_;
  tsl::robin_map<Allocator, JournalPage::KnownAllocator *, AllocatorHash> knownAllocators_;
  JournalPage page_;
};

} // namespace memreel::analysis
