// Finds the story of some bytes by replaying epochs from the latest back, until no other could change it.
#pragma once

#include "query/memory/memory.h"
#include "query/memory/touch_collector.h"

namespace memreel::query {

class Memory::Search {
public:
  Search(Memory &memory, const Span &span, Instant before, Detail detail, Instant since);

  /// Takes loads at their word: a Change may yet turn out to be a race.
  Recollection run();

private:
  /// Of one byte, by the epochs replayed so far.
  struct Story {
    const Touch *write = nullptr;
    const Touch *previous = nullptr;
    const Touch *last = nullptr;
    const Touch *changedAfter = nullptr;
    const Touch *changeSeenBy = nullptr;

    bool operator==(const Story &) const = default;
  };
  /// Why an epoch has to be replayed. Each kind is taken only once those after it are done.
  enum class Need : uint8_t { None, FirstWithValue, LastWithValue, Changes };

  std::vector<Stretch> chooseNext(size_t count);
  Need needFor(const Stretch &stretch);
  bool mayChange(const Story &story, const Stretch &stretch) const;
  Need needForSteady(const Story &story, const Stretch &stretch, uint64_t address, uint8_t value) const;
  void replay(const std::vector<Stretch> &stretches);
  void tellStories();
  void widenChanges();
  std::vector<const Touch *> racingWith(const Touch *write) const;
  std::vector<Piece> makePieces();
  SharedTouch share(const Touch *touch);

  Memory &memory_;
  Span span_;
  Instant before_;
  Detail detail_;
  Instant since_;
  std::vector<Stretch> unread_;
  std::vector<std::pair<Stretch, Touches>> read_;
  std::vector<Story> stories_;
  std::map<const Touch *, SharedTouch> shared_;
};

} // namespace memreel::query
