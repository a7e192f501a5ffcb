#include "query/memory/memory_index.h"

#include "query/census.h"
#include "support/scheduler.h"

#include <cstring>
#include <filesystem>
#include <fmt/core.h>
#include <system_error>
#include <unistd.h>

namespace memreel::query {
namespace {

using EpochRow = MemoryIndex::EpochRow;
using BlockRow = MemoryIndex::BlockRow;

/// A shorter trace replays in about the time that a question may take.
constexpr uint64_t kTicksWorthIndexing = 64U << 20;
/// Each may take over 200 MiB.
constexpr unsigned kMostDefaultJobs = 8;

template <class Row>
std::span<const uint8_t> bytesOf(const std::vector<Row> &rows) {
  return {reinterpret_cast<const uint8_t *>(rows.data()), rows.size() * sizeof(Row)};
}

template <class Row>
std::vector<Row> rowsIn(std::span<const uint8_t> bytes) {
  std::vector<Row> rows(bytes.size() / sizeof(Row));
  std::ranges::copy(bytes.first(rows.size() * sizeof(Row)), reinterpret_cast<uint8_t *>(rows.data()));
  return rows;
}

/// Empty if the trace has no lasting path. The given one may be a link, such as /dev/stdin.
std::string indexPathOf(const SearchOptions &options) {
  std::error_code error;
  const std::string trace = std::filesystem::canonical(options.path, error);
  return error || options.index == IndexUse::Never ? "" : trace + ".index";
}

void write(const Trace &trace, const scan::HeapTimeline &heap, const std::string &path, const SearchOptions &options) {
  IndexWriter file(path, secretOf(trace, options.path));
  const SearchOptions::Advance advance = options.progress("indexing", countTicks(trace));
  scan::Replayer replayer(trace);
  replayer.markDoubtsLate();
  std::vector<EpochRow> epochs(trace.epochs().size());
  MemoryIndex::Root root;
  // The first task is the heap's summary, and the others are the epochs.
  const unsigned jobs = options.jobs ? options.jobs : std::min(support::usableCores(), kMostDefaultJobs);
  support::parallelFor(epochs.size() + 1, jobs, [&](size_t task) {
    if (task == 0) {
      root.heapSummary = file.add(heap.summary().encode());
      return;
    }
    std::vector<BlockRow> rows;
    const auto take = [&](const FootprintBlock &block) {
      rows.push_back({block.firstAddress, block.lastAddress, file.add(block.bytes)});
    };
    epochs[task - 1].lastStamp = takeFootprint(replayer, task - 1, take, advance).value_or(kNoStamp);
    epochs[task - 1].blockRows = file.add(bytesOf(rows));
  });
  std::vector<uint8_t> bytes(sizeof root);
  std::memcpy(bytes.data(), &root, sizeof root);
  std::ranges::copy(bytesOf(epochs), std::back_inserter(bytes));
  file.finish(file.add(bytes));
}

/// Says why not, if it fails.
std::string tryToWrite(const Trace &trace, const scan::HeapTimeline &heap, const std::string &path,
                       const SearchOptions &options) {
  if (std::error_code error; std::filesystem::exists(std::filesystem::symlink_status(path, error)))
    return "another file is in the way";
  try {
    write(trace, heap, path, options);
  } catch (const std::system_error &error) {
    return error.code().message();
  } catch (const Error &error) {
    return error.what();
  }
  return {};
}

} // namespace

std::unique_ptr<MemoryIndex> MemoryIndex::open(const Trace &trace, scan::HeapTimeline &heap,
                                               const SearchOptions &options) {
  const std::string path = indexPathOf(options);
  if (path.empty() || access(path.c_str(), F_OK) != 0)
    return nullptr;
  auto index = std::make_unique<MemoryIndex>(path, secretOf(trace, options.path));
  if (index->load(trace.epochs().size(), heap))
    return index;
  if (index->file_.isIndex())
    unlink(path.c_str());
  return nullptr;
}

std::unique_ptr<MemoryIndex> MemoryIndex::build(const Trace &trace, scan::HeapTimeline &heap,
                                                const SearchOptions &options) {
  const std::string path = indexPathOf(options);
  if (path.empty() || options.index == IndexUse::IfPresent ||
      (options.index == IndexUse::Auto && countTicks(trace) < kTicksWorthIndexing))
    return nullptr;
  if (const std::string problem = tryToWrite(trace, heap, path, options); !problem.empty())
    options.warn(
        fmt::format("cannot keep an index at {}: {}; answers are the same without one, but slower", path, problem));
  return open(trace, heap, options);
}

bool MemoryIndex::load(size_t epochCount, scan::HeapTimeline &heap) {
  const std::optional<std::vector<uint8_t>> bytes = file_.root();
  if (!bytes || bytes->size() != sizeof(Root) + epochCount * sizeof(EpochRow))
    return false;
  epochs_ = rowsIn<EpochRow>(std::span(*bytes).subspan(sizeof(Root)));
  blockRows_.resize(epochCount);
  const std::optional<std::vector<uint8_t>> summary = file_.read(rowsIn<Root>(*bytes).front().heapSummary);
  return summary && heap.adoptSummary(*summary);
}

std::optional<std::vector<uint8_t>> MemoryIndex::read(IndexBlock block) const {
  std::optional<std::vector<uint8_t>> bytes = isDamaged_ ? std::nullopt : file_.read(block);
  if (!bytes && !std::exchange(isDamaged_, true))
    unlink(path_.c_str());
  return bytes;
}

std::optional<uint64_t> MemoryIndex::lastStamp(size_t epoch) const {
  return epochs_[epoch].lastStamp == kNoStamp ? std::nullopt : std::optional(epochs_[epoch].lastStamp);
}

std::optional<Footprint> MemoryIndex::footprint(size_t epoch, const Span &span) const {
  std::optional<std::vector<BlockRow>> &rows = blockRows_[epoch];
  if (const auto bytes = rows ? std::nullopt : read(epochs_[epoch].blockRows))
    rows = rowsIn<BlockRow>(*bytes);
  if (!rows || !lastStamp(epoch))
    return std::nullopt;
  Footprint found(span);
  for (const BlockRow &row : *rows) {
    if (row.lastAddress < span.address || row.firstAddress > span.last())
      continue;
    const std::optional<std::vector<uint8_t>> block = read(row.block);
    if (!block || !found.add(*block))
      return std::nullopt;
  }
  return found;
}

} // namespace memreel::query
