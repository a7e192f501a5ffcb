// The blocks and mappings that are live in each process, as heap events pass.
#pragma once

#include "names/block_map.h"
#include "names/sites.h"

namespace memreel::names {

class Heap {
public:
  /// One process's. A forked one looks to its parent for the blocks that it started with.
  class Space {
  public:
    /// The innermost: a pool's block lies in one from malloc, or in a mapping.
    const Extent *find(uint64_t address) {
      if (const Extent *block = hasPools_ ? nullptr : blocks_.find(address))
        return block;
      return findAsOf(address, UINT64_MAX, 0);
    }
    bool keepsNoPools() const { return !hasPools_; }
    /// Whether what `find` gave stays the answer for as long as it contains the address.
    bool isLasting(const Extent &found) const {
      return !hasPools_ && found.process == process_ && found.shape->declaration->kind == ObjectKind::Heap;
    }

  private:
    friend class Heap;
    struct Piece {
      uint64_t end;
      Extent mapping;
    };
    struct Retired {
      Extent block;
      uint64_t stamp;
    };

    const Extent *findAsOf(uint64_t address, uint64_t stamp, unsigned depth);
    const Extent *findRetired(uint64_t address, uint64_t stamp) const;
    std::optional<Extent> release(BlockMap &map, uint64_t address, uint64_t stamp);
    std::optional<Extent> releaseInherited(uint64_t address, uint64_t stamp);
    std::optional<Extent> unmap(uint64_t address, uint64_t size, uint64_t stamp);
    void retire(const Extent &block, uint64_t stamp);

    uint32_t process_ = 0;
    bool hasPools_ = false;
    BlockMap pools_{true};
    BlockMap blocks_{false};
    std::map<uint64_t, Piece> mappings_;
    std::vector<uint64_t> serials_;

    Space *parent_ = nullptr;
    uint64_t forkStamp_ = 0;
    std::optional<uint64_t> lastChildStamp_;
    std::multimap<uint64_t, Retired> retired_;                // released here, but a child still has them
    std::map<std::pair<uint64_t, uint64_t>, uint64_t> given_; // inherited and released: address and size, to the stamp
  };

  Heap(const Program &program, Sites &sites);

  Space &spaceOf(uint32_t process);
  /// Returns the block that came or went, if it is known.
  std::optional<Extent> take(const HeapEvent &event, const format::HeapNote &note, const CallPath *path);

private:
  const replay::TraceIndex &index_;
  BlockMaker maker_;
  std::unordered_map<uint32_t, Space> spaces_;
  Space *last_ = nullptr;
  std::multimap<uint64_t, const Process *> forks_; // still to come, by stamp
};

} // namespace memreel::names
