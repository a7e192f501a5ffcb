// Whether addresses and values of two runs are the same but for where things were put.
//
// An address in a variable or block is compared as that object and an offset. For any other, the distance between the
// two runs' addresses, its shift, must be that of something nearby whose place is known: the stack frame, the program's
// image, the thread's own data, or a pointer that untraced code handed over.
#pragma once

#include "query/diff/block_pairing.h"
#include "query/diff/run_view.h"
#include "query/diff/thread_pairing.h"

#include <bitset>
#include <set>

namespace memreel::query {

enum class Sameness : uint8_t {
  Same,
  Different,
  Undecided,   // whole pages apart, with nothing known nearby: randomisation may be the cause, or an index
  Environment, // in the command line or the environment, whose strings lie wherever their lengths put them
};

class AddressPairing {
public:
  explicit AddressPairing(Runs runs) : runs_(runs), views_{RunView(*runs[0]), RunView(*runs[1])} {}

  /// Keeps what it has learned if the streams are of the same processes as the last ones.
  void begin(StreamPair streams, std::array<uint64_t, 2> ticks);
  RunView &view(size_t run) { return views_[run]; }

  // These hold for where the views stand.
  Sameness compare(uint64_t one, uint64_t other) {
    return isRemembered(one, other) ? Sameness::Same : lookUp(one, other);
  }
  /// The offset of the first byte from `from` on, in two values of one size, that differs by more than where things
  /// lie.
  std::optional<size_t> firstDifference(const Access &one, const Access &other, size_t from = 0);
  /// For what a call of untraced code returned in each run. If those are pointers, they tell the shift of their memory.
  void learnFromResult(uint64_t one, uint64_t other);
  /// Likewise for two accesses at the same address, which may load a pointer that untraced code stored.
  void learnFromAccess(const Access &one, const Access &other);

private:
  /// Addresses of the first run, and how far those of the other lie from them.
  struct Region {
    uint64_t low = 0;
    uint64_t high = 0;
    uint64_t shift = 0;
  };

  /// An object that was found to be the same in both. That of a block holds only until the heap changes.
  struct Match {
    uint64_t address = 0;
    uint64_t size = 0;
    uint64_t shift = 0;
    uint64_t heapEvents = 0;
  };
  static constexpr size_t kMatches = 1024;

  Match &matchByWord(uint64_t address) { return matches_[0][(address >> 3) % kMatches]; }
  Match &matchByPage(uint64_t address) { return matches_[1][(address >> 14) % kMatches]; }
  bool isRemembered(uint64_t one, uint64_t other) {
    const auto holds = [&](const Match &match) {
      return one - match.address < match.size && other - one == match.shift &&
             views_[0].heapEvents() <= match.heapEvents;
    };
    return holds(matchByWord(one)) || holds(matchByPage(one));
  }
  Sameness lookUp(uint64_t one, uint64_t other);
  void learnImages(std::array<uint32_t, 2> processes);
  Region &recent(uint64_t shift);
  bool isRecentShift(uint64_t one, uint64_t other);
  bool isSameObject(const names::Object &one, const names::Object &other);
  bool isAnchored(uint64_t one, uint64_t other) const;
  Sameness compareUnnamed(uint64_t one, uint64_t other);
  bool isSamePointer(uint64_t one, uint64_t other);
  bool areRemains(uint64_t one, uint64_t other, bool copied) const;

  Runs runs_;
  std::array<RunView, 2> views_;
  std::array<uint32_t, 2> processes_{};
  PairCache declarations_;
  BlockPairing blocks_;
  std::array<std::array<Match, kMatches>, 2> matches_{};
  std::vector<Region> images_;
  bool isRandomised_ = true;
  std::set<std::pair<uint64_t, uint64_t>> anchors_; // a shift, and a neighbourhood of the first run where it holds
  std::bitset<1U << 16> mayHoldOwnPointer_;         // by a hash of the address, whether traced code wrote that word
  std::array<Region, 1024> recent_{};               // of the objects that were last found to be the same
  std::array<std::array<uint32_t, 2>, 64> upperHalves_{}; // of addresses that were the same
  uint64_t stackTop_ = 0; // the highest address of the first run's main stack that lay where its frames say
};

} // namespace memreel::query
