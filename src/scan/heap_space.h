// The live blocks of one process: those of its allocator, the blocks of pools inside them, and its mappings.
#pragma once

#include "format/log.h"
#include "scan/block_map.h"

namespace memreel::scan {

/// What the heap's timeline needs to know of the code that allocates. names::Sites is this. Any thread may use it.
class AllocationSites {
public:
  struct Numbers {
    uint32_t site;    // the same for allocations that the same calls made
    uint32_t counter; // sites whose names are spelled alike number their blocks together
  };
  virtual ~AllocationSites() = default;
  virtual Numbers numbersOf(const format::HeapNote &allocation) = 0;

  /// What `numbersOf` depends on.
  using Key = std::array<uint64_t, 3>;
  static Key keyOf(const format::HeapNote &note) {
    return {uint64_t{note.function} << 32 | note.pointAndAction, note.receiver, note.user};
  }
  static size_t hashOf(const Key &key, unsigned bits) {
    return support::hashToBits(key[0] + 3 * key[1] + 5 * key[2], bits);
  }
};

/// A forked process starts with a copy of its parent's. Belongs to one thread at a time.
class HeapSpace {
public:
  /// The innermost block at an address: a pool's block lies in one from malloc, or in a mapping.
  bool find(uint64_t address, Block &block) const { return findSmall(address, block) || findSlowly(address, block); }
  /// The same, in a few nanoseconds, but only for most small blocks.
  bool findSmall(uint64_t address, Block &block) const {
    return (hasPools_ ? pools_ : blocks_).findSmall(address, block);
  }
  /// Whether the address lies in a block from the allocator that has been released, and has no live block now.
  bool isFreed(uint64_t address) const;

  // For whoever remembers what `find` gave.
  /// Whether `find` gives this block for each of its bytes, for as long as `layoutVersion` stays the same.
  bool isLasting(const Block &block) const;
  /// Whether it gives none for any of these bytes, for as long.
  bool isEmpty(uint64_t address, uint64_t size) const;
  uint64_t layoutVersion() const { return pools_.layoutVersion() + blocks_.layoutVersion() + mappingChanges_; }

  /// Does what a note says, and returns the block that came or went, if it is known. Adds to `implied` the blocks that
  /// end with no note of their own, each with the action that would have released it.
  using Implied = std::vector<std::pair<Block, format::HeapAction>>;
  Block allocate(const format::HeapNote &note, Instant born, AllocationSites::Numbers numbers, Implied &implied);
  std::optional<Block> release(const format::HeapNote &note, Implied &implied);

private:
  /// What is left of a mapping keeps the name and the offsets of the whole.
  struct Fragment {
    uint64_t end;
    Block mapping;
  };

  bool findSlowly(uint64_t address, Block &block) const;
  const Fragment *fragmentAt(uint64_t address) const;
  std::optional<Block> unmap(uint64_t address, uint64_t size, bool isNoted, Implied &implied);
  void endErased(format::HeapAction action, Implied &implied);

  Owner owner_;
  bool hasPools_ = false;
  BlockMap pools_;
  BlockMap blocks_;
  CopyOnWrite<std::map<uint64_t, Fragment>> mappings_;
  uint64_t mappingChanges_ = 0;
  std::vector<uint64_t> serials_; // by counter
  uint32_t slotCount_ = 0;
  CopyOnWrite<std::vector<uint32_t>> unusedSlots_;
  std::vector<Block> erased_; // scratch
};

} // namespace memreel::scan
