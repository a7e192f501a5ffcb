// Who allocates, how long the blocks live, and how much they are used. Time is counted in accesses since `--from`.
#pragma once

#include "analysis/grouping.h"
#include "analysis/run.h"

namespace memreel::analysis {

struct HeapOptions {
  /// A row's peak is not the sum of its parts' peaks, so this must be known beforehand. By field, rows are by object.
  GroupBy by = GroupBy::Stack;
  /// Choose blocks by their allocation: its thread, process, code and address. Only blocks that are allocated between
  /// the run's `--from` and `--to` count, and the run's other filters choose the accesses.
  scan::FilterOptions blocks;
  bool offsets = false; // fill HeapRow::accessesByOffset
};

struct HeapAmount {
  uint64_t blocks = 0;
  uint64_t bytes = 0;

  HeapAmount &operator+=(const HeapAmount &other);
  HeapAmount &operator-=(const HeapAmount &other);
};

struct HeapCounts {
  HeapAmount allocated;
  HeapAmount peak;         // when the most bytes of these were live
  HeapAmount atPeak;       // when the most bytes of the whole heap were
  HeapAmount neverFreed;   // live at the end
  HeapAmount neverUsed;    // neither read nor written by traced code, whatever the filters
  HeapAmount neverRead;    // but written
  uint64_t lifetimes = 0;  // summed over the blocks; one that is never freed lives to the end
  uint64_t shortLived = 0; // blocks that were freed within kShortLife accesses
  uint64_t readBytes = 0;
  uint64_t writtenBytes = 0;
};
inline constexpr uint64_t kShortLife = 1000;
inline constexpr uint64_t kMaxOffsetsBytes = 1024;

struct HeapRow {
  Group group;       // of the allocating call; it names nothing if no traced code was running
  bool pool = false; // of an annotated allocator. Such blocks lie in other memory, so they are not in the total
  /// Untraced code allocated the blocks during the call. Its accesses are not seen, so none counts as unused or unread.
  bool library = false;
  HeapCounts counts;
  /// The call past wrappers such as xmalloc, as in the blocks' name. Only by stack can it differ from the group's line.
  const SourceLocation *namedAfter = nullptr;
  /// How many accesses touched each byte. Empty unless all blocks have one size, of at most kMaxOffsetsBytes.
  std::vector<uint64_t> accessesByOffset;

  /// False for blocks that were allocated while no traced code was running.
  bool hasCaller() const { return group.location || group.declaration; }
};

struct HeapFieldCounts {
  uint64_t readBytes = 0;
  uint64_t writtenBytes = 0;

  HeapFieldCounts &operator+=(const HeapFieldCounts &other);
};

struct HeapPoint {
  uint64_t peakBytes = 0; // the most that were live in this window
  uint64_t endBytes = 0;
  uint64_t allocations = 0;
};

enum class HeapOrder : uint8_t { Bytes, Blocks, Peak, NeverFreed, NeverUsed };

struct HeapResult {
  GroupBy by = GroupBy::Stack;
  HeapCounts total;
  std::vector<HeapRow> rows;
  std::vector<Row<HeapFieldCounts>> fields; // only by field
  uint32_t processes = 0;                   // that allocated; their blocks are added up
  uint64_t duration = 0;
  uint64_t peakTime = 0;
  std::optional<Position> peakPosition;
  uint64_t window = 1;             // point i starts at time i * `window`
  std::vector<HeapPoint> timeline; // at most 256
  bool isPartial = false;          // accesses are missing, so a block that looks unused may not be
  std::vector<std::string> caveats;
};

/// Of the filters that a user gives for `heap`, those that choose accesses. The others choose blocks, whoever uses
/// them.
scan::FilterOptions heapAccessFilters(const scan::FilterOptions &given);

class Heap final : public Analysis {
public:
  explicit Heap(const Run &run, const HeapOptions &options = {});
  ~Heap() override;

  Needs needs() const override;
  bool takesSums() const override;
  Division division() const override { return Division::ByTime; }
  void see(const Batch &batch) override;
  Observer *addWorker(Merges &merges) override;
  void finish() override;

  HeapResult result(HeapOrder order = HeapOrder::Bytes) const;

private:
  class State;
  std::unique_ptr<State> state_;
};

} // namespace memreel::analysis
