// A hierarchy of data caches. Each core has its own L1 and L2, and all share the last level. Writes allocate and are
// written back; a write removes the line from other cores. No level includes another.
//
//   struct Traffic : CacheObserver {
//     void miss(CacheLevel level, uint64_t address) { if (level == CacheLevel::Last) ...; }
//     void writeBack(uint64_t address) { ... }
//   } traffic;
//   CacheModel model(shape);
//   model.access(model.coreOf(access.thread), globalAddress(access.process, access.address), size, isWrite, traffic);
#pragma once

#include "analysis/cache/far_level.h"
#include "support/hash.h"

#include <array>
#include <utility>

namespace memreel::analysis {

enum class CacheLevel : uint8_t { First, Second, Last };

/// Derive from this, and hide what is of interest. Addresses are global ones, of the start of a line of that level.
struct CacheObserver {
  static constexpr bool kSeesOuterLevels = true; // or else their state is not kept

  /// The misses and write-backs that follow are those of this access.
  void turnTo(uint32_t /*owner*/, uint64_t /*address*/) {}
  /// After a miss in L1: the owner that the outer levels are to give back for it.
  uint32_t ownerOfFetch(uint32_t owner) { return owner; }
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

  /// Accesses of one core, with none of another in between. What happens beyond L1 is put off for a few misses, while
  /// the model's own memory is fetched, so the observer hears of it late, but in order for each level and before the
  /// Run is gone. `IsUsual` makes it faster, and needs `isUsual`.
  template <class Observer, bool IsUsual = false>
  class Run {
  public:
    Run(CacheModel &model, Core &core, Observer &observer)
        : model_(model), core_(core), observer_(observer), guesses_(core.l1.guesses()), clock_(core.clock),
          parts_(model.parts_), snoops_(model.severalCores_) {}
    Run(const Run &) = delete;
    [[gnu::always_inline]] ~Run() {
      core_.clock = clock_;
      model_.catchUp(core_, observer_);
    }

    /// Looks up each line that the bytes touch. `owner` comes back when a line that this access fetched is retired.
    [[gnu::always_inline]] void access(uint64_t address, uint32_t size, bool write, uint32_t owner = 0) {
      if (!hits(address, size, write)) [[unlikely]]
        accessSlowly(address, size, write, owner);
    }

    // The two halves of `access`. If the first returns false, it has changed nothing.
    [[gnu::always_inline]] bool hits(uint64_t address, uint32_t size, bool write) {
      const LineParts parts = IsUsual ? LineParts(kUsualLineBytes) : parts_;
      const unsigned shift = parts.lineShift();
      const uint64_t line = address >> shift;
      const uint32_t offset = address & ((1U << shift) - 1);
      NearLevel::Way &way = *guesses_[NearLevel::slotOf(line)];
      if (offset + size > 1U << shift || way.line != line || (!IsUsual && (snoops_ & write) > way.dirty))
        return false;
      way.use(++clock_, write, parts.of(address, size));
      observer_.hit(CacheLevel::First, line << shift);
      return true;
    }
    [[gnu::always_inline]] void accessSlowly(uint64_t address, uint32_t size, bool write, uint32_t owner) {
      core_.clock = clock_;
      model_.accessSlowly(core_, address, size, write, observer_, owner);
      clock_ = core_.clock;
    }

    // The steps of a miss, for an L1 that is simulated elsewhere. There must be only one core.
    /// The L1 has missed at this address.
    [[gnu::always_inline]] void fetch(uint64_t address, uint32_t owner) {
      model_.fetch(core_, address >> parts_.lineShift(), address, observer_, owner);
    }
    /// That pushed a dirty line out.
    [[gnu::always_inline]] void writeBack(uint64_t address, uint32_t owner) {
      model_.request(core_, address >> parts_.lineShift(), true, observer_, owner);
    }
    /// Or it pushed out a line that this model's own L1 holds.
    void evict(NearLevel::Way &way, uint32_t owner) { model_.evict(core_, way, observer_, owner); }

  private:
    CacheModel &model_;
    Core &core_;
    Observer &observer_;
    NearLevel::Way *const *guesses_;
    uint64_t clock_;
    LineParts parts_;
    uint32_t snoops_;
  };
  /// Whether lines have 64 bytes, and only one core has run so far.
  bool isUsual() const { return shape_.l1.line == kUsualLineBytes && !severalCores_; }

  /// A run of one access.
  template <class Observer>
  void access(Core &core, uint64_t address, uint32_t size, bool write, Observer &observer, uint32_t owner = 0) {
    Run<Observer>(*this, core, observer).access(address, size, write, owner);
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

  /// What a level has been asked and has yet to do.
  struct Request {
    FarLevel::Key key;
    uint32_t owner;
    bool isWriteBack; // or else a lookup
  };
  struct Requests {
    static constexpr size_t kDue = 48;
    std::array<Request, 2 * (kDue + 2)> entries{}; // each of L2's may give the last level two
    size_t count = 0;

    std::span<const Request> take() { return {entries.data(), std::exchange(count, 0)}; }
  };

  template <class Observer>
  void retire(const NearLevel::Way &way, Observer &observer) const {
    if (way.line != kNoLine)
      observer.retired(way.owner, parts_.bytesIn(way.used));
  }

  template <class Observer>
  [[gnu::noinline]] void accessSlowly(Core &core, uint64_t address, uint32_t size, bool write, Observer &observer,
                                      uint32_t owner) {
    const uint64_t last = address + size - 1;
    for (uint64_t first = address; first <= last;) {
      const uint64_t line = first >> l1Shift_;
      const uint64_t next = (line + 1) << l1Shift_;
      NearLevel::Way &way = core.l1.choose(line);
      const bool hit = way.line == line;
      if (severalCores_ && (!hit || (write && !way.dirty)))
        snoop(core, line << l1Shift_, write, observer, owner);
      if (hit) {
        observer.hit(CacheLevel::First, line << l1Shift_);
      } else {
        fetch(core, line, address, observer, owner);
        evict(core, way, observer, owner);
        way = {.line = line, .owner = owner};
      }
      way.use(++core.clock, write, parts_.of(first, std::min(last + 1, next) - first));
      first = next;
    }
  }

  template <class Observer>
  [[gnu::always_inline]] void fetch(Core &core, uint64_t line, uint64_t address, Observer &observer, uint32_t owner) {
    observer.turnTo(owner, address);
    observer.miss(CacheLevel::First, line << l1Shift_);
    request(core, line, false, observer, observer.ownerOfFetch(owner));
  }

  template <class Observer>
  [[gnu::always_inline]] void evict(Core &core, NearLevel::Way &way, Observer &observer, uint32_t owner) {
    retire(way, observer);
    if (way.dirty)
      request(core, way.line, true, observer, owner);
    way = {};
  }

  /// Queues a lookup or a write-back of an L1 line for the next level.
  template <class Observer>
  [[gnu::always_inline]] void request(Core &core, uint64_t line, bool isWriteBack, Observer &observer, uint32_t owner) {
    if constexpr (Observer::kSeesOuterLevels) {
      Requests &requests = core.l2 ? forSecond_ : forLast_;
      requests.entries[requests.count++] =
          ask(core.l2 ? *core.l2 : ll_, line >> (l2Shift_ - l1Shift_), owner, isWriteBack);
      if (requests.count >= Requests::kDue)
        serve(core, observer);
    }
  }

  [[gnu::always_inline]] static Request ask(FarLevel &level, uint64_t line, uint32_t owner, bool isWriteBack) {
    const FarLevel::Key key = level.keyOf(line);
    level.prefetch(key);
    return {key, owner, isWriteBack};
  }

  template <class Observer>
  void catchUp(Core &core, Observer &observer) {
    if (forSecond_.count + forLast_.count != 0)
      serve(core, observer);
  }
  template <class Observer>
  [[gnu::noinline]] void serve(Core &core, Observer &observer) {
    if (core.l2)
      core.l2->withWidth([&](auto width) { serveSecond(*core.l2, width, observer); });
    ll_.withWidth([&](auto width) { serveLast(width, observer); });
  }

  template <class Width, class Observer>
  void serveSecond(FarLevel &l2, Width width, Observer &observer) {
    const unsigned widening = llShift_ - l2Shift_;
    Request *out = &forLast_.entries[forLast_.count];
    for (const Request &request : forSecond_.take()) {
      const uint64_t line = request.key.line;
      if (request.isWriteBack) {
        if (!l2.makeDirty(request.key, width))
          *out++ = ask(ll_, line >> widening, request.owner, true);
        continue;
      }
      const FarLevel::Lookup lookup = l2.use(request.key, width);
      tell(observer, request.owner, CacheLevel::Second, line << l2Shift_, lookup.hit);
      if (!lookup.hit)
        *out++ = ask(ll_, line >> widening, request.owner, false);
      if (lookup.dirtyVictim != kNoLine)
        *out++ = ask(ll_, lookup.dirtyVictim >> widening, request.owner, true);
    }
    forLast_.count = out - forLast_.entries.data();
  }

  template <class Width, class Observer>
  void serveLast(Width width, Observer &observer) {
    for (const Request &request : forLast_.take()) {
      const uint64_t address = request.key.line << llShift_;
      if (!request.isWriteBack) {
        const FarLevel::Lookup lookup = ll_.use(request.key, width);
        tell(observer, request.owner, CacheLevel::Last, address, lookup.hit);
        if (lookup.dirtyVictim != kNoLine)
          observer.writeBack(lookup.dirtyVictim << llShift_);
      } else if (!ll_.makeDirty(request.key, width)) {
        observer.turnTo(request.owner, address);
        observer.writeBack(address);
      }
    }
  }

  template <class Observer>
  [[gnu::always_inline]] static void tell(Observer &observer, uint32_t owner, CacheLevel level, uint64_t address,
                                          bool hit) {
    observer.turnTo(owner, address);
    hit ? observer.hit(level, address) : observer.miss(level, address);
  }

  /// Other cores give up their changes to the line, and for a write the line too.
  template <class Observer>
  [[gnu::noinline]] void snoop(Core &asking, uint64_t address, bool write, Observer &observer, uint32_t owner) {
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
      if (dirty && Observer::kSeesOuterLevels) {
        catchUp(asking, observer);
        forLast_.entries[forLast_.count++] = ask(ll_, address >> llShift_, owner, true);
      }
    }
  }

  uint64_t &visitorsOf(uint64_t address) {
    return visitors_[(address >> kRegionShift) * support::kHashMultiplier >> (64 - kRegionSlotBits)];
  }

  HierarchyShape shape_;
  unsigned l1Shift_, l2Shift_, llShift_;
  LineParts parts_;
  bool severalCores_ = false;
  std::vector<std::unique_ptr<Core>> cores_;
  FarLevel ll_;
  Requests forSecond_, forLast_;
  /// For a hash of each page, the cores that may hold lines of it. It spares searching the others.
  std::vector<uint64_t> visitors_;
};

} // namespace memreel::analysis
