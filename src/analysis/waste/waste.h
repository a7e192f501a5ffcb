// Accesses that achieve nothing, each with the access that made it so.
#pragma once

#include "analysis/grouping.h"
#include "analysis/run.h"

namespace memreel::analysis {

enum class WasteKind : uint8_t {
  DeadStore,    // bytes that nothing read
  SilentStore,  // of the value that was there
  RepeatedLoad, // of bytes that the same thread was the last to load, and that have not changed since
};
inline constexpr size_t kWasteKinds = 3;

/// What the other line of a pair did.
enum class WasteCause : uint8_t {
  Overwritten, // these three are of dead stores
  Released,    // with no other line if a stack variable went out of scope
  Ended,       // the trace did; no other line
  Stored,      // of silent stores
  Loaded,      // of silent stores and repeated loads
};

struct WasteOptions {
  /// Following a byte takes three. Memory that is first touched once this is used up is not followed.
  uint64_t maxMemory = uint64_t{1} << 30;
};

struct WasteCounts {
  uint64_t accesses = 0; // a store that is dead in part counts if its first byte is
  uint64_t bytes = 0;

  WasteCounts &operator+=(const WasteCounts &other) {
    accesses += other.accesses;
    bytes += other.bytes;
    return *this;
  }
};

struct WasteRow {
  Group group;                           // of the wasted accesses
  const SourceLocation *line = nullptr;  // theirs, never null; by function, its line number means nothing
  const SourceLocation *other = nullptr; // likewise, but it may be null
  WasteCause cause = WasteCause::Overwritten;
  WasteCounts counts;
  bool inHeader = false;   // some are in a system header, and charged to its caller
  uint64_t groupBytes = 0; // all that `group` stored, or for repeated loads loaded
};

struct WasteTable {
  WasteCounts wasted;
  WasteCounts all;            // stores, or for repeated loads loads
  std::vector<WasteRow> rows; // the most bytes first
};

struct WasteResult {
  GroupBy by = GroupBy::Line;
  std::array<WasteTable, kWasteKinds> tables; // by WasteKind
  uint64_t unfollowed = 0;                    // counted accesses that WasteOptions::maxMemory left out
  std::vector<std::string> caveats;
};

class Waste : public Analysis {
public:
  explicit Waste(const Run &run, const WasteOptions &options = {});
  ~Waste() override;

  Needs needs() const override { return {.objects = true, .values = true, .history = true}; }
  void see(const Batch &batch) override;
  void finish() override;

  WasteResult result(const Grouping &grouping) const;

private:
  class State;
  std::unique_ptr<State> state_;
};

} // namespace memreel::analysis
