// Shadow memory for finding races: for each byte, the accesses that a later one could still race with.
//
// An access is dropped once a later one is ordered after it and conflicts with all that it would, so one write and at
// most one read for each thread remain. Nothing is evicted for lack of room.
//
// Neighbouring words mostly have the same history. So the shadow of an 8-byte word is only the 32-bit index of an
// immutable list, and a cache remembers which list follows from which: most accesses cost one lookup. Lists that no
// word uses any more are collected from time to time.
#pragma once

#include "replay/module.h"
#include "scan/vector_clock.h"
#include "support/hash.h"
#include "support/shadow.h"

namespace memreel::errors {

/// A thread between two of its releases.
struct Accessor {
  scan::ThreadTime now;
  const scan::VectorClock *clock = nullptr;
  uint64_t interval = 0; // stands for `now` in one number, and is never zero
};

struct Conflict {
  uint64_t address = 0; // of a byte that both accesses touch
  const replay::ReplaySite *earlierSite = nullptr;
  uint32_t earlierThread = 0;
  scan::Order order = scan::Order::Unordered;
};

/// Of one process.
class AccessHistory {
public:
  /// `speculated` says, by the id of each site, whether it is a load that the source may not make.
  explicit AccessHistory(const std::vector<bool> &speculated) : speculated_(speculated) {}

  /// Returns whether the access has `conflicts`.
  [[gnu::always_inline]] bool add(const Accessor &accessor, const replay::ReplaySite &site, uint64_t address,
                                  uint64_t size) {
    bool hasConflicts = false;
    for (uint64_t offset = address % kWordBytes, word = address / kWordBytes; size != 0; offset = 0, ++word) {
      const uint64_t bytes = std::min(size, kWordBytes - offset);
      const uint32_t mask = maskOf(offset, bytes);
      size -= bytes;
      ListIndex &list = *words_.at(word);
      const uint64_t key = uint64_t{site.id} << kWordBytes | mask;
      Step &step = steps_[support::hashToBits((key << 24) + list, kStepBits)];
      if (step.from == list && step.key == key && step.interval == accessor.interval) [[likely]]
        list = step.to;
      else
        hasConflicts |= addSlowly(accessor, site, word, mask, step);
    }
    return hasConflicts;
  }
  /// Checks the release of a block as a write to all of it, and forgets it. Returns whether there are `conflicts`.
  bool release(const Accessor &accessor, uint64_t address, uint64_t size);
  /// The bytes start afresh, as part of a new object.
  void forget(uint64_t address, uint64_t size);
  /// The same, from an address down, until there is a long stretch that was never touched.
  void forgetBelow(uint64_t address);

  /// The caller empties it.
  std::vector<Conflict> &conflicts() { return conflicts_; }

private:
  static constexpr uint64_t kWordBytes = 8;
  static constexpr size_t kPageWords = 512;
  static constexpr unsigned kStepBits = 13;
  static constexpr size_t kLeastEntriesToCollect = 1U << 18;

  /// Of a list's first entry in `entries_`. Zero is the empty list.
  using ListIndex = uint32_t;

  /// What makes an access conflict with more others, or makes its conflicts surer.
  enum Strength : uint8_t { kWrites = 1, kIsPlain = 2, kIsInSource = 4 };

  struct Entry {
    uint64_t time : 52;
    uint64_t mask : 8; // a bit for each byte of the word
    uint64_t strength : 3;
    uint64_t isLast : 1;
    uint32_t thread;
    uint32_t site;

    bool operator==(const Entry &) const = default;
  };

  /// An access with no conflicts, and the list that it led to.
  struct Step {
    ListIndex from = 0;
    ListIndex to = 0;
    uint64_t key = 0;
    uint64_t interval = 0;
  };

  static uint32_t maskOf(uint64_t offset, uint64_t bytes) { return ((1U << bytes) - 1) << offset; }
  std::span<const Entry> listAt(ListIndex list) const;
  uint8_t strengthOf(const replay::ReplaySite &site) const;
  bool addSlowly(const Accessor &accessor, const replay::ReplaySite &site, uint64_t word, uint32_t mask, Step &step);
  void noteConflict(uint64_t word, uint32_t mask, const Entry &earlier, scan::Order order);
  void forgetPart(uint64_t word, uint32_t mask);
  ListIndex storeDraft();
  void collectIfDue();

  const std::vector<bool> &speculated_;
  support::Shadow<ListIndex, kPageWords> words_;
  std::vector<Entry> entries_{Entry{}};
  size_t collectAt_ = kLeastEntriesToCollect;
  std::array<Step, size_t{1} << kStepBits> steps_{};
  std::array<ListIndex, size_t{1} << kStepBits> recentLists_{}; // by a hash of their entries
  std::vector<const replay::ReplaySite *> sites_;               // by id
  std::vector<Entry> draft_;
  std::vector<Conflict> conflicts_;
};

} // namespace memreel::errors
