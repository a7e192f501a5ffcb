#include "analysis/heat_map/heat_map.h"

#include "support/hash.h"

#include "analysis/modern_cpu.h"

#include <algorithm>
#include <utility>

namespace memreel::analysis {
namespace {

using names::ObjectKind;

constexpr unsigned kFinestShift = 2;
constexpr unsigned kAddressBits = 48;
constexpr unsigned kBandShift = 56;
constexpr uint64_t kAddressMask = (uint64_t{1} << kAddressBits) - 1;
constexpr std::array<std::optional<ObjectKind>, 6> kKinds = {ObjectKind::Global, ObjectKind::ThreadLocal,
                                                             ObjectKind::Heap,   ObjectKind::Mapping,
                                                             ObjectKind::Stack,  std::nullopt};

size_t bandOf(uint64_t key) { return key >> kBandShift; }
size_t processOf(uint64_t key) { return (key >> kAddressBits) & 0xff; }
size_t hashOf(uint64_t key) { return (key * support::kHashMultiplier) >> 50; }

} // namespace

void HeatMap::Cell::vote(uint32_t candidate, uint32_t context, uint64_t votes) {
  if (candidate == owner) {
    lead += votes;
    return;
  }
  mixed = owner != kNobody;
  if (mixed && votes <= lead) {
    lead -= votes;
    return;
  }
  lead = votes - lead;
  owner = candidate;
  example = context;
}

void HeatMap::Cell::add(const Cell &other) {
  bytes[0] += other.bytes[0];
  bytes[1] += other.bytes[1];
  if (other.owner == owner && other.lead > lead)
    example = other.example;
  vote(other.owner, other.example, other.lead);
  mixed |= other.mixed;
}

HeatMap::HeatMap() : slots_(kSlots) { shifts_.fill(kFinestShift); }

void HeatMap::see(const Batch &batch) {
  while (contexts_.size() < batch.contextCount) {
    const names::Declaration *declaration = (*batch.contexts)[contexts_.size()].declaration;
    const auto kind = declaration ? std::optional(declaration->kind) : std::nullopt;
    contexts_.push_back(
        {declaration ? declaration->id : 0, uint32_t(std::ranges::find(kKinds, kind) - kKinds.begin())});
  }
  if (!batch.inWindow)
    return;
  const auto isCounted = [](const Touch &touch) { return touch.counted; };
  const std::optional<uint64_t> process =
      std::ranges::any_of(batch.touches, isCounted) ? numberOf(batch) : std::nullopt;
  if (!process)
    leftOut_ += std::ranges::count_if(batch.touches, isCounted);

  for (size_t begin = 0; begin < batch.touches.size();) {
    if (accesses_ == columns_.size() * columnAccesses_)
      startColumn({batch.stream, batch.ticks[begin]});
    const size_t count =
        std::min<uint64_t>(batch.touches.size() - begin, columns_.size() * columnAccesses_ - accesses_);
    if (process)
      runOnModernCpu([&] { addTouches(batch.touches.subspan(begin, count), *process); });
    accesses_ += count;
    begin += count;
    columns_.back().to = {batch.stream, batch.ticks[begin - 1]};
  }
}

std::optional<uint64_t> HeatMap::numberOf(const Batch &batch) {
  const size_t number = std::ranges::find(processes_, batch.process) - processes_.begin();
  if (number == kMaxProcesses)
    return std::nullopt;
  if (number == processes_.size()) {
    processes_.push_back(batch.process);
    pids_.push_back(batch.pid);
  }
  return number;
}

[[gnu::always_inline]] inline HeatMap::Cell *HeatMap::findRow(uint64_t key) {
  for (size_t slot = hashOf(key);; ++slot) {
    const uint16_t entry = slots_[slot % kSlots];
    if (entry == 0)
      return nullptr;
    if (rows_[entry - 1].key == key)
      return &rows_[entry - 1];
  }
}

[[gnu::always_inline]] inline HeatMap::OpenSum &HeatMap::openSumOf(uint64_t key, uint32_t owner) {
  return openSums_[support::hashToBits(key + owner, kOpenSumBits)];
}

[[gnu::always_inline]] inline void HeatMap::addTouches(std::span<const Touch> touches, uint64_t process) {
  const OfContext *const contexts = contexts_.data();
  for (const Touch &touch : touches) {
    if (!touch.counted) [[unlikely]]
      continue;
    const auto [owner, band] = contexts[touch.context];
    const unsigned shift = shifts_[band];
    const uint64_t row = localAddress(touch.address) >> shift;
    const uint64_t key = uint64_t{band} << kBandShift | process << kAddressBits | row << shift;
    OpenSum &sum = openSumOf(key, owner);
    if ((localAddress(touch.address) + touch.size - 1) >> shift != row) [[unlikely]] {
      addToRows(touch, process);
    } else if (sum.key == key && sum.owner == owner) [[likely]] {
      sum.bytes[touch.write] += touch.size;
    } else {
      addToRows(touch, process);
      if (shifts_[band] != shift)
        continue;
      sum.key == UINT64_MAX ? usedSums_.push_back(&sum) : close(sum);
      sum = {key, {}, owner, touch.context};
    }
  }
}

void HeatMap::close(OpenSum &sum) {
  if (const uint64_t bytes = sum.bytes[0] + sum.bytes[1]) {
    Cell &row = *findRow(sum.key);
    row.bytes[0] += sum.bytes[0];
    row.bytes[1] += sum.bytes[1];
    row.vote(sum.owner, sum.example, bytes);
  }
  sum = {};
}

/// Makes the rows that the access touches, if need be by merging others.
[[gnu::noinline]] void HeatMap::addToRows(const Touch &touch, uint64_t process) {
  const OfContext known = contexts_[touch.context];
  const uint64_t prefix = uint64_t{known.band} << kBandShift | process << kAddressBits;
  for (uint64_t address = touch.address, left = touch.size; left != 0;) {
    const uint64_t rowBytes = uint64_t{1} << shifts_[known.band];
    const uint64_t key = prefix | (address & kAddressMask & -rowBytes);
    Cell *row = findRow(key);
    if (!row) [[unlikely]] {
      if (rows_.size() < kMaxRows)
        addRow(key);
      else
        mergeRows();
      continue;
    }
    const uint64_t bytes = std::min(left, rowBytes - (address & (rowBytes - 1)));
    row->bytes[touch.write] += bytes;
    row->vote(known.owner, touch.context, bytes);
    address += bytes;
    left -= bytes;
  }
}

void HeatMap::addRow(uint64_t key) {
  size_t slot = hashOf(key);
  while (slots_[slot % kSlots] != 0)
    ++slot;
  rows_.push_back({.key = key});
  slots_[slot % kSlots] = rows_.size();
}

/// After a merge, the last column may have room again.
void HeatMap::startColumn(Position from) {
  finish();
  if (columns_.size() == kMaxColumns)
    mergeColumns();
  if (accesses_ == columns_.size() * columnAccesses_)
    columns_.push_back({from, from, {}});
}

void HeatMap::finish() {
  flush();
  while (cellCount_ > kMaxCells && coarsen()) {
  }
}

void HeatMap::flush() {
  if (columns_.empty())
    return;
  for (OpenSum *sum : usedSums_)
    close(*sum);
  usedSums_.clear();
  std::vector<Cell> &cells = columns_.back().cells;
  cellCount_ -= cells.size();
  for (Cell &row : rows_) {
    if (row.owner != kNobody) {
      cells.push_back(row);
      row = {.key = row.key};
    }
  }
  std::ranges::sort(cells, {}, &Cell::key);
  mergeEqualKeys(cells);
  cellCount_ += cells.size();
}

void HeatMap::mergeEqualKeys(std::vector<Cell> &cells) {
  size_t kept = 0;
  for (const Cell &cell : cells) {
    if (kept != 0 && cells[kept - 1].key == cell.key)
      cells[kept - 1].add(cell);
    else
      cells[kept++] = cell;
  }
  cells.resize(kept);
  cells.shrink_to_fit();
}

bool HeatMap::coarsen() {
  if (2 * columns_.size() < rows_.size() && mergeRows())
    return true;
  if (columns_.size() < 2)
    return false;
  mergeColumns();
  return true;
}

void HeatMap::mergeColumns() {
  std::vector<Column> merged;
  cellCount_ = 0;
  for (size_t i = 0; i < columns_.size(); i += 2) {
    Column &column = merged.emplace_back(std::move(columns_[i]));
    if (i + 1 < columns_.size()) {
      const Column next = std::move(columns_[i + 1]);
      std::vector<Cell> cells(column.cells.size() + next.cells.size());
      std::ranges::merge(column.cells, next.cells, cells.begin(), {}, &Cell::key, &Cell::key);
      mergeEqualKeys(cells);
      column = {column.from, next.to, std::move(cells)};
    }
    cellCount_ += column.cells.size();
  }
  columns_ = std::move(merged);
  columnAccesses_ *= 2;
}

/// Doubles the row size of one band. The coarser a band already is, the more rows it may have.
bool HeatMap::mergeRows() {
  std::array<double, kBands> crowding{};
  for (const Cell &row : rows_)
    if (const unsigned shift = shifts_[bandOf(row.key)]; shift < kAddressBits)
      crowding[bandOf(row.key)] += 1.0 / shift;
  const size_t band = std::ranges::max_element(crowding) - crowding.begin();
  if (crowding[band] == 0)
    return false;

  flush();
  const uint64_t droppedBit = uint64_t{1} << shifts_[band]++;
  auto coarser = [&](uint64_t key) { return bandOf(key) == band ? key & ~droppedBit : key; };
  cellCount_ = 0;
  for (Column &column : columns_) {
    for (Cell &cell : column.cells)
      cell.key = coarser(cell.key);
    mergeEqualKeys(column.cells);
    cellCount_ += column.cells.size();
  }
  std::ranges::fill(slots_, 0);
  for (const Cell &row : std::exchange(rows_, {}))
    if (!findRow(coarser(row.key)))
      addRow(coarser(row.key));
  return true;
}

HeatMapResult HeatMap::result() const {
  HeatMapResult result{accesses_, leftOut_, columnAccesses_, {}, {}};
  std::vector<uint64_t> keys(rows_.size());
  std::ranges::transform(rows_, keys.begin(), &Cell::key);
  std::ranges::sort(keys);
  for (size_t i = 0; i < keys.size(); ++i) {
    const uint64_t key = keys[i];
    if (i == 0 || bandOf(key) != bandOf(keys[i - 1]))
      result.bands.push_back({kKinds[bandOf(key)], uint64_t{1} << shifts_[bandOf(key)], {}});
    HeatBand &band = result.bands.back();
    if (band.ranges.empty() || key != keys[i - 1] + band.rowBytes || processOf(key) != processOf(keys[i - 1]))
      band.ranges.push_back({pids_[processOf(key)], key & kAddressMask, 0});
    ++band.ranges.back().rows;
  }
  for (const Column &column : columns_) {
    result.columns.push_back({column.from, column.to, {}});
    for (const Cell &cell : column.cells) {
      const uint32_t row = std::ranges::lower_bound(keys, cell.key) - keys.begin();
      result.columns.back().cells.push_back({row, cell.example, cell.bytes[0], cell.bytes[1], cell.mixed});
    }
  }
  return result;
}

} // namespace memreel::analysis
