// The bytes read and written in each stretch of memory during each stretch of time, in a grid of bounded size.
//
// Only rows that were touched exist. Each kind of memory is a band with its own row size, so a large heap does not
// squeeze the globals into one row. Rows and columns start fine and are merged in pairs as the grid fills.
#pragma once

#include "analysis/analysis.h"

namespace memreel::analysis {

struct HeatCell {
  uint32_t row = 0;     // counted through all bands
  uint32_t example = 0; // the context of one access. If one object has most of the bytes, it is an access to that
  uint64_t read = 0;
  uint64_t written = 0;
  bool mixed = false; // other objects than the example's were touched too
};

struct HeatColumn {
  Position from; // its first and last accesses
  Position to;
  std::vector<HeatCell> cells; // by row
};

/// Rows with no gap between them.
struct HeatRange {
  uint32_t pid = 0;
  uint64_t address = 0;
  uint32_t rows = 0;
};

struct HeatBand {
  std::optional<names::ObjectKind> kind; // none for memory without a name
  uint64_t rowBytes = 0;
  std::vector<HeatRange> ranges;
};

struct HeatMapResult {
  uint64_t accesses = 0;       // counted or not, so that its time is that of `reuse` and `heap`
  uint64_t leftOut = 0;        // accesses of processes after the first kMaxProcesses
  uint64_t columnAccesses = 0; // the last column may have fewer
  std::vector<HeatBand> bands;
  std::vector<HeatColumn> columns;
};

class HeatMap final : public Analysis {
public:
  static constexpr size_t kMaxRows = 2048;
  static constexpr size_t kMaxColumns = 2048;
  static constexpr size_t kMaxCells = 600'000;
  /// Few enough that a row for each band of each leaves room for detail.
  static constexpr size_t kMaxProcesses = 128;

  HeatMap();

  Needs needs() const override { return {.objects = true, .ticks = true}; }
  void see(const Batch &batch) override;
  void finish() override;

  /// Roughly halves the number of cells. Returns false if it cannot.
  bool coarsen();
  HeatMapResult result() const;

private:
  static constexpr uint32_t kNobody = UINT32_MAX;
  static constexpr size_t kBands = 6;
  static constexpr size_t kSlots = 8 * kMaxRows;

  struct Cell {
    uint64_t key = 0;                // the band, the process's number and the row's first address
    std::array<uint64_t, 2> bytes{}; // read, written
    uint64_t lead = 0;               // of `owner`, in a majority vote by bytes
    uint32_t owner = kNobody;        // a declaration's id, or zero
    uint32_t example = 0;
    bool mixed = false;

    void vote(uint32_t candidate, uint32_t context, uint64_t votes);
    void add(const Cell &other);
  };
  struct Column {
    Position from;
    Position to;
    std::vector<Cell> cells; // by key
  };
  struct OfContext {
    uint32_t owner;
    uint32_t band;
  };
  /// The bytes of one object in one row, which have yet to be added to that row. Most accesses only add to one of
  /// these.
  struct OpenSum {
    uint64_t key = UINT64_MAX;
    std::array<uint64_t, 2> bytes{};
    uint32_t owner = 0;
    uint32_t example = 0;
  };
  static constexpr unsigned kOpenSumBits = 12;

  std::optional<uint64_t> numberOf(const Batch &batch);
  void addTouches(std::span<const Touch> touches, uint64_t process);
  OpenSum &openSumOf(uint64_t key, uint32_t owner);
  void addToRows(const Touch &touch, uint64_t process);
  void close(OpenSum &sum);
  Cell *findRow(uint64_t key);
  void addRow(uint64_t key);
  void startColumn(Position from);
  void flush();
  void mergeColumns();
  bool mergeRows();
  static void mergeEqualKeys(std::vector<Cell> &cells);

  std::vector<OfContext> contexts_;
  std::vector<OpenSum> openSums_{size_t{1} << kOpenSumBits};
  std::vector<OpenSum *> usedSums_;
  std::vector<uint32_t> processes_;
  std::vector<uint32_t> pids_;
  std::array<unsigned, kBands> shifts_{};
  std::vector<Cell> rows_;      // each with what it has seen since the last flush
  std::vector<uint16_t> slots_; // a hash table of indices in `rows_`, plus one
  std::vector<Column> columns_;
  size_t cellCount_ = 0;
  uint64_t columnAccesses_ = 1;
  uint64_t accesses_ = 0;
  uint64_t leftOut_ = 0;
};

} // namespace memreel::analysis
