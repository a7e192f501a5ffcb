// The footprints of a trace's epochs, kept in a file beside it. It only says which epochs need no replay.
#pragma once

#include "query/memory/footprint.h"
#include "support/descriptor.h"

namespace memreel::query {

enum class IndexUse : uint8_t { Auto, Always, Never };

struct SearchOptions {
  using Advance = std::function<void(uint64_t)>;

  std::string path; // of the trace
  IndexUse index = IndexUse::Auto;
  unsigned jobs = 0;
  /// Begins a piece of work, which lasts as long as the result. Any thread may call that. A total of zero is unknown.
  std::function<Advance(const std::string &label, uint64_t total)> progress = [](auto &, auto) { return [](auto) {}; };
  std::function<void(const std::string &)> warn = [](auto &) {};
};

class MemoryIndex {
public:
  /// Builds it if it is missing, stale or damaged. Null if none is wanted, or none can be kept.
  static std::unique_ptr<MemoryIndex> open(const Trace &trace, const SearchOptions &options);

  /// Nothing for an epoch that does not replay.
  std::optional<uint64_t> lastStamp(size_t epoch) const;
  /// Nothing for such an epoch too. If the file turns out to be damaged, removes it and gives nothing from then on.
  std::optional<Footprint> footprint(size_t epoch, const Span &span) const;

  // The file is a Header, compressed blocks, an EpochRow for each epoch, and then their BlockRows.
  struct Header {
    std::array<char, 16> magic;
    uint64_t identity; // of the trace and of this layout
    uint64_t rowsOffset;
    uint64_t blockCount;
    uint64_t rowsSum;
  };
  struct EpochRow {
    uint64_t lastStamp; // kNoStamp if the epoch does not replay
    uint64_t firstBlock;
    uint64_t blockCount;
  };
  struct BlockRow {
    uint64_t firstAddress;
    uint64_t lastAddress;
    uint64_t offset;
    uint64_t bytes;
    uint64_t sum;
  };

private:
  static std::unique_ptr<MemoryIndex> load(const std::string &path, const Trace &trace, uint64_t identity);

  std::string path_;
  support::Descriptor file_;
  std::vector<EpochRow> epochs_;
  std::vector<BlockRow> blocks_;
  mutable bool damaged_ = false;
};

} // namespace memreel::query
