// What a location held at a moment, with the elements of the vectors and strings in it.
#pragma once

#include "names/containers.h"
#include "query/memory/unseen_writes.h"

#include <map>

namespace memreel::query {

class LocationValue {
public:
  /// A place, and the state of memory from `foundFrom` on. The state may end before the place does: see
  /// Memory::kMaxStateBytes.
  struct Held {
    names::Place place;
    std::shared_ptr<const MemoryState> found;
    uint64_t foundFrom = 0;
  };

  /// `at` is the position that the location was found for. In arrays, it follows the first `top` elements.
  LocationValue(const names::Names &names, Memory &memory, const Location &location, std::optional<Position> at,
                size_t top);

  const Held &whole() const { return whole_; }
  /// The elements of a vector or string, as an array. Null for anything else, if its pointer and length do not fit
  /// what they point at, or if there were too many to follow.
  const Held *elementsOf(const names::Place &sequence) const;
  bool hasSequenceIn(const names::Place &place) const;
  /// Each with the place whose bytes it may have changed since the trace last saw them.
  const std::vector<std::pair<names::Place, UntracedCall>> &untracedCalls() const { return calls_; }
  /// Why else it may be wrong.
  const std::vector<std::string> &doubts() const { return doubts_; }

private:
  Held hold(const Location &location, const Lifetime &lifetime);
  void followSequences(size_t top);
  std::optional<Held> follow(const Held &holder, const names::Sequence &sequence);

  const names::Names &names_;
  Memory &memory_;
  Instant at_;
  std::optional<Position> position_;
  size_t searches_ = 0;
  std::vector<std::string> doubts_;
  std::vector<std::pair<names::Place, UntracedCall>> calls_;
  Held whole_;
  std::map<std::pair<uint64_t, const names::Type *>, Held> elements_; // by their sequence's address and type
};

} // namespace memreel::query
