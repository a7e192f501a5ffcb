// Whether addresses and values of two runs are the same but for where things were put.
#pragma once

#include "names/scene.h"
#include "query/diff/thread_pairing.h"

#include <unordered_map>

namespace memreel::query {

/// The objects of one run, as one of its streams moves on.
class RunView {
public:
  explicit RunView(const names::Names &names);
  RunView(const RunView &) = delete;
  RunView &operator=(const RunView &) = delete;

  const Trace &trace() const { return trace_; }
  void begin(const Stream &stream);
  /// Moves on to the first access from this tick on, if there is one.
  const Access *seek(uint64_t tick) { return access_ && access_->position.tick >= tick ? access_ : advance(tick); }

  const names::Object *objectAt(uint64_t address) { return scene_.objectAt(stream_->process, address); }
  names::Place place(uint64_t address, uint64_t size) { return scene_.place(stream_->process, address, size); }
  /// The address of the innermost frame that has one, or zero.
  uint64_t frame() const;
  /// It orders this moment among the run's threads.
  uint64_t stamp() const { return stamp_; }
  uint64_t heapEvents() const { return heapEvents_; }
  RunAction actionAt(uint64_t tick) const;

private:
  const Access *advance(uint64_t tick);

  const Trace &trace_;
  names::Scene scene_;
  const Stream *stream_ = nullptr;
  size_t nextEpoch_ = 0;
  std::optional<Cursor> cursor_;
  const Access *access_ = nullptr;
  uint64_t stamp_ = 0;
  uint64_t heapEvents_ = 0;
};

class AddressPairing {
public:
  explicit AddressPairing(Runs runs) : runs_(runs), views_{RunView(*runs[0]), RunView(*runs[1])} {}

  /// Keeps what it has learned if the streams are of the same processes as the last ones.
  void begin(StreamPair streams);
  RunView &view(size_t run) { return views_[run]; }

  // These hold for where the views stand.
  bool isSameAddress(uint64_t one, uint64_t other) { return isRemembered(one, other) || lookUp(one, other); }
  /// The offset of the first byte of two values of one size that differs by more than where things lie.
  std::optional<size_t> firstDifference(const Access &one, const Access &other);

private:
  struct Block {
    uint64_t serial = 0;
    const names::Declaration *declaration = nullptr;
    uint64_t partnerAddress = 0;
    uint64_t partnerSerial = 0;
  };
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
  bool lookUp(uint64_t one, uint64_t other);
  void learnImages(std::array<uint32_t, 2> processes);
  Region &recent(uint64_t shift);
  bool isRecentShift(uint64_t one, uint64_t other);
  bool isSameObject(const names::Object &one, const names::Object &other);
  bool isSameBlock(const names::Object &one, const names::Object &other);
  bool isSameUnnamed(uint64_t one, uint64_t other);
  bool isSamePointer(uint64_t one, uint64_t other);
  bool areRemains(uint64_t one, uint64_t other, bool copied) const;

  Runs runs_;
  std::array<RunView, 2> views_;
  std::array<uint32_t, 2> processes_{};
  PairCache declarations_;
  std::array<std::unordered_map<uint64_t, Block>, 2> blocks_; // by address
  std::array<std::array<Match, kMatches>, 2> matches_{};
  std::vector<Region> images_;
  std::array<Region, 1024> recent_{};
  std::array<std::array<uint32_t, 2>, 64> upperHalves_{}; // of addresses that were the same
  uint64_t stackTop_ = 0; // the highest address of the first run's main stack that lay where its frames say
};

/// What a run accessed, for a difference in address or size.
RunAction accessAction(RunView &view, uint64_t tick, uint64_t address, uint64_t size);

} // namespace memreel::query
