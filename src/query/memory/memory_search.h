// The last-writer search: replays epochs from the latest backwards, until no other epoch could change the answer.
#pragma once

#include "query/memory/access_collector.h"
#include "query/memory/memory.h"

namespace memreel::query {

class Memory::Search {
public:
  Search(Memory &memory, const Span &span, Instant before, Detail detail, Instant since);

  /// Reports every load that disagrees with the access before it as a Change. memory_races.cpp then checks for races.
  MemoryState find();
  /// The same from accesses that are already known, in order, instead of a search.
  MemoryState among(std::vector<SavedAccess> accesses);

private:
  /// What the epochs replayed so far say about one byte.
  struct ByteHistory {
    const SavedAccess *write = nullptr;
    const SavedAccess *previous = nullptr;
    const SavedAccess *last = nullptr;
    const SavedAccess *changedAfter = nullptr;
    const SavedAccess *changeSeenBy = nullptr;

    bool operator==(const ByteHistory &) const = default;
  };
  /// Why an epoch has to be replayed, from the least urgent reason to the most. An epoch that only read a constant
  /// value matters if it may hold the first or the last load of that value; one that may change the bytes always
  /// matters.
  enum class Need : uint8_t { None, FirstWithValue, LastWithValue, Changes };

  std::vector<SearchedEpoch> chooseNext(size_t count);
  Need needFor(const SearchedEpoch &epoch);
  bool mayChange(const ByteHistory &history, const SearchedEpoch &epoch) const;
  Need needForSteady(const ByteHistory &history, const SearchedEpoch &epoch, uint64_t address, uint8_t value) const;
  void replay(const std::vector<SearchedEpoch> &epochs);
  void rebuildHistories();
  MemoryState finish();
  void widenChanges();
  std::vector<const SavedAccess *> racingWith(const SavedAccess *write) const;
  std::vector<ByteRun> makeRuns();
  SharedAccess share(const SavedAccess *access);

  Memory &memory_;
  Span span_;
  Instant before_;
  Detail detail_;
  Instant since_;
  std::vector<SearchedEpoch> unread_;
  std::vector<std::pair<SearchedEpoch, SavedAccesses>> read_;
  std::vector<ByteHistory> histories_;
  std::map<const SavedAccess *, SharedAccess> shared_;
};

} // namespace memreel::query
