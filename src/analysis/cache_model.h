// A hierarchy of data caches. Each core has its own L1 and L2, and all share the last level. Writes allocate and are
// written back; a write removes the line from other cores. No level includes another, and nothing prefetches.
//
//   struct Traffic : CacheObserver {
//     void miss(CacheLevel level, uint64_t address) { if (level == CacheLevel::Last) ...; }
//     void writeBack(uint64_t address) { ... }
//   } traffic;
//   CacheModel model(shape);
//   model.access(model.coreOf(access.thread), globalAddress(access.process, access.address), size, isWrite, traffic);
#pragma once

#include "analysis/cache_levels.h"

namespace memreel::analysis {

enum class CacheLevel : uint8_t { First, Second, Last };

/// Derive from this, and hide what is of interest. Addresses are global ones, of the start of a line of that level.
struct CacheObserver {
  void hit(CacheLevel, uint64_t /*address*/) {}
  void miss(CacheLevel, uint64_t /*address*/) {}
  /// A dirty line goes to memory. This follows the miss that pushed it out.
  void writeBack(uint64_t /*address*/) {}
  /// Another core wrote to a line that this one held.
  void invalidated(unsigned /*core*/, CacheLevel, uint64_t /*address*/) {}
  /// A line leaves an L1, and so many of its bytes were touched while it was there.
  void retired(uint32_t /*owner*/, uint32_t /*usedBytes*/) {}
};

class CacheModel {
public:
  /// One core's own levels.
  struct Core {
    NearLevel l1;
    std::optional<FarLevel> l2;
    unsigned number;
    uint64_t clock = 0;
  };

  explicit CacheModel(const HierarchyShape &shape);

  /// It stays valid, so look it up once for a run of accesses.
  Core &coreOf(uint32_t thread);

  /// Looks up each line that the bytes touch. `owner` comes back when a line that this access fetched is retired.
  template <class Observer>
  [[gnu::always_inline]] void access(Core &core, uint64_t address, uint32_t size, bool write, Observer &observer,
                                     uint32_t owner = 0) {
    uint64_t line = address >> l1Shift_;
    uint32_t first = address & (l1Bytes_ - 1);
    uint32_t last = first + size - 1;
    for (; last >= l1Bytes_; ++line, first = 0, last -= l1Bytes_) [[unlikely]]
      useSlowly(core, line, write, observer, owner).used |= partsOf(first, l1Bytes_ - 1);
    NearLevel::Way *way = &core.l1.guess(line);
    if (way->line == line && !(severalCores_ && write && !way->dirty)) [[likely]] {
      way->lastUse = ++core.clock;
      way->dirty |= write;
      observer.hit(CacheLevel::First, line << l1Shift_);
    } else {
      way = &useSlowly(core, line, write, observer, owner);
    }
    way->used |= partsOf(first, last);
  }

  /// Tells of the lines that are still in an L1 as if they left it now.
  template <class Observer>
  void retireAll(Observer &observer) const {
    for (const std::unique_ptr<Core> &core : cores_)
      for (const NearLevel::Way &way : core ? core->l1.ways() : std::span<const NearLevel::Way>())
        retire(way, observer);
  }

private:
  static constexpr unsigned kRegionShift = 12;
  static constexpr unsigned kRegionSlotBits = 16;

  uint64_t partsOf(uint32_t first, uint32_t last) const {
    return (uint64_t{2} << (last >> partShift_)) - (uint64_t{1} << (first >> partShift_));
  }
  template <class Observer>
  void retire(const NearLevel::Way &way, Observer &observer) const {
    if (way.line != kNoLine)
      observer.retired(way.owner, std::popcount(way.used) << partShift_);
  }

  template <class Observer>
  [[gnu::noinline]] NearLevel::Way &useSlowly(Core &core, uint64_t line, bool write, Observer &observer,
                                              uint32_t owner) {
    const uint64_t address = line << l1Shift_;
    NearLevel::Way &way = core.l1.choose(line);
    const bool hit = way.line == line;
    if (severalCores_ && (!hit || (write && !way.dirty)))
      snoop(core, address, write, observer);
    if (hit) {
      observer.hit(CacheLevel::First, address);
    } else {
      observer.miss(CacheLevel::First, address);
      retire(way, observer);
      fetch(core, address, observer);
      if (const uint64_t victim = way.line << l1Shift_;
          way.dirty && !(core.l2 && core.l2->makeDirty(victim >> l2Shift_)))
        writeToLast(victim, observer);
      way = {.line = line, .owner = owner};
    }
    way.lastUse = ++core.clock;
    way.dirty |= write;
    return way;
  }

  template <class Observer>
  void fetch(Core &core, uint64_t address, Observer &observer) {
    uint64_t pushedOut = kNoLine;
    if (core.l2) {
      const FarLevel::Lookup second = core.l2->use(address >> l2Shift_);
      if (second.hit)
        return observer.hit(CacheLevel::Second, address >> l2Shift_ << l2Shift_);
      observer.miss(CacheLevel::Second, address >> l2Shift_ << l2Shift_);
      pushedOut = second.dirtyVictim;
    }
    const FarLevel::Lookup last = ll_.use(address >> llShift_);
    if (last.hit)
      observer.hit(CacheLevel::Last, address >> llShift_ << llShift_);
    else
      observer.miss(CacheLevel::Last, address >> llShift_ << llShift_);
    if (last.dirtyVictim != kNoLine)
      observer.writeBack(last.dirtyVictim << llShift_);
    if (pushedOut != kNoLine)
      writeToLast(pushedOut << l2Shift_, observer);
  }

  template <class Observer>
  void writeToLast(uint64_t address, Observer &observer) {
    if (!ll_.makeDirty(address >> llShift_))
      observer.writeBack(address >> llShift_ << llShift_);
  }

  /// Other cores give up their changes to the line, and for a write the line too.
  template <class Observer>
  void snoop(const Core &asking, uint64_t address, bool write, Observer &observer) {
    uint64_t &visitors = visitorsOf(address);
    visitors |= uint64_t{1} << asking.number;
    for (uint64_t others = visitors ^ uint64_t{1} << asking.number; others != 0; others &= others - 1) {
      Core &core = *cores_[std::countr_zero(others)];
      bool dirty = core.l2 && core.l2->clean(address >> l2Shift_);
      if (write && core.l2 && core.l2->remove(address >> l2Shift_))
        observer.invalidated(core.number, CacheLevel::Second, address >> l2Shift_ << l2Shift_);
      if (NearLevel::Way *way = core.l1.find(address >> l1Shift_)) {
        dirty |= way->dirty;
        way->dirty = false;
        if (write) {
          observer.invalidated(core.number, CacheLevel::First, address);
          retire(*way, observer);
          *way = {};
        }
      }
      if (dirty)
        writeToLast(address, observer);
    }
  }

  uint64_t &visitorsOf(uint64_t address) {
    return visitors_[(address >> kRegionShift) * 0x9e3779b97f4a7c15 >> (64 - kRegionSlotBits)];
  }

  HierarchyShape shape_;
  uint32_t l1Bytes_;
  unsigned l1Shift_, l2Shift_, llShift_;
  unsigned partShift_; // of the bytes that one bit of Way::used stands for
  bool severalCores_ = false;
  std::vector<std::unique_ptr<Core>> cores_;
  FarLevel ll_;
  /// For a hash of each page, the cores that may hold lines of it. It spares searching the others.
  std::vector<uint64_t> visitors_;
};

} // namespace memreel::analysis
