// TRACE.index, which makes questions about a long trace quick. For each epoch it has the footprint, which tells whether
// a search needs to replay the epoch, and the last stamp. It also has the summary of the heap notes, which tells which
// of those to read for a block's name and lifetime. It never changes an answer.
#pragma once

#include "query/memory/footprint.h"
#include "query/memory/index_file.h"
#include "scan/heap_timeline.h"

namespace memreel::query {

enum class IndexUse : uint8_t {
  Auto,      // build one for a long trace
  IfPresent, // for a command that reads the whole trace once, and so would not gain by building one
  Always,
  Never,
};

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
  /// Null if there is none that fits the trace, or none is wanted. Removes one that is stale or damaged, and gives the
  /// summary of a sound one to `heap`.
  static std::unique_ptr<MemoryIndex> open(const Trace &trace, scan::HeapTimeline &heap, const SearchOptions &options);
  /// Null if none is wanted, or none can be kept.
  static std::unique_ptr<MemoryIndex> build(const Trace &trace, scan::HeapTimeline &heap, const SearchOptions &options);

  MemoryIndex(const std::string &path, const TraceSecret &secret) : path_(path), file_(path, secret) {}

  /// Nothing for an epoch that does not replay.
  std::optional<uint64_t> lastStamp(size_t epoch) const;
  /// Nothing for such an epoch too. If the file turns out to be damaged, removes it and gives nothing from then on.
  std::optional<Footprint> footprint(size_t epoch, const Span &span) const;

  // The root block has a Root, and then an EpochRow for each epoch.
  struct Root {
    IndexBlock heapSummary;
  };
  struct EpochRow {
    uint64_t lastStamp = kNoStamp; // that value if the epoch does not replay
    IndexBlock blockRows;          // a BlockRow for each block of its footprint
  };
  struct BlockRow {
    uint64_t firstAddress;
    uint64_t lastAddress;
    IndexBlock block;
  };

private:
  bool load(size_t epochCount, scan::HeapTimeline &heap);
  /// Nothing if the file is damaged.
  std::optional<std::vector<uint8_t>> read(IndexBlock block) const;

  std::string path_;
  IndexReader file_;
  std::vector<EpochRow> epochs_;
  mutable std::vector<std::optional<std::vector<BlockRow>>> blockRows_; // by epoch, once read
  mutable bool isDamaged_ = false;
};

} // namespace memreel::query
