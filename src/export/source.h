// What an export holds: the accesses of a shard that pass the filters, or what they move between cache and memory.
#pragma once

#include "analysis/analysis.h"
#include "analysis/cache/cache_model.h"
#include "cli/console.h"
#include "export/outcome.h"
#include "query/selection.h"
#include "replay/cursor_source.h"

#include <atomic>
#include <map>

namespace memreel::cli {

/// An access or, after a cache, a line that is read from memory or written back to it.
struct Transfer {
  const Access *access; // after a cache, the one that caused it
  uint64_t address;
  uint64_t size;
  bool isWrite;
  // These two count IR instructions, if the cursor does.
  uint64_t instructions; // since the stream's last access or, after a cache, its last transfer
  uint64_t clock;        // of all chosen threads since the start of the part
};

class ExportSource {
public:
  enum class Order : uint8_t {
    Any,    // epoch by epoch will do
    Merged, // threads are interleaved as they ran, except in a shard
    Serial, // the same, and all is one part
  };

  /// Throws Error for a `--from` or `--to` that cannot be used.
  ExportSource(const Trace &trace, const ExportRequest &request, Order order);

  class Part {
  public:
    /// Calls `prepare` with each Cursor before it starts, and `visit` with each Transfer.
    template <class Prepare, class Visit>
    void read(const Prepare &prepare, const Visit &visit);
    /// For what a cursor reports on the way: whether it has got to `--from`, and is in a chosen thread.
    bool isInSelection(const Cursor &cursor) const;
    /// Whether fewer parts are being read than there may be threads.
    bool isCoreSpare() const;

  private:
    friend class ExportSource;
    struct StreamState {
      bool isChosen;
      uint64_t instructions; // after a cache, those that no transfer has carried yet
    };
    template <class Visit>
    struct MemoryTraffic;

    Part(ExportSource &source, std::span<const Epoch *const> epochs);
    query::Selection::Reader open(size_t index);
    /// Gives the cache all that comes before `--from`.
    void warmUp();
    template <class Observer>
    void simulate(const Access &access, Observer &observer);
    template <class Visit>
    void readAll(query::Selection::Reader &reader, const Visit &visit);
    template <class Visit>
    void emit(const Transfer &transfer, const Visit &visit);
    const Access *nextInSpan(query::Selection::Reader &reader);
    /// The same, and faster, if there is no `--from` or `--to`.
    const Access *nextOfAll(Cursor::Source &cursor);
    void switchTo(const Access &access);

    ExportSource &source_;
    std::span<const Epoch *const> epochs_; // none if the streams are merged
    query::Filter filter_;
    std::optional<analysis::CacheModel> cache_;
    analysis::CacheModel::Core *core_ = nullptr;
    std::map<uint32_t, StreamState> streams_;
    StreamState *stream_ = nullptr;
    uint32_t streamId_ = 0;
    uint64_t clock_ = 0;
    bool begun_ = false;
    size_t failuresSeen_ = 0;
    ExportTotals totals_;
  };

  /// Calls `work` once for each part, on several threads. Parts count from zero, and start in order.
  void forEachPart(const std::function<void(size_t, Part &)> &work);
  /// Whether threads that ran at the same time come one after another.
  bool partsThreads() const { return partsThreads_; }
  const ExportTotals &totals() const { return totals_; }

private:
  static constexpr uint64_t kProgressStep = 1U << 20;

  void divide(std::span<const Epoch *const> epochs);

  const Trace &trace_;
  const ExportRequest &request_;
  /// The filters that spare replay. The others must not hide an access from the clock or the cache.
  query::FilterOptions span_;
  query::Selection selection_;
  std::vector<const Epoch *> epochs_;
  std::vector<std::span<const Epoch *const>> parts_;
  bool partsThreads_ = false;
  std::optional<Progress> progress_;
  unsigned threads_;
  std::atomic<unsigned> partsBeingRead_ = 0;
  std::mutex mutex_;
  ExportTotals totals_;
};

template <class Visit>
struct ExportSource::Part::MemoryTraffic : analysis::CacheObserver {
  Part &part;
  const Access &access;
  const Visit &visit;
  bool isWanted;

  void miss(analysis::CacheLevel level, uint64_t line) {
    if (level == analysis::CacheLevel::Last)
      move(line, false);
  }
  void writeBack(uint64_t line) { move(line, true); }
  void move(uint64_t line, bool isWrite) {
    if (isWanted)
      part.emit({&access, analysis::globalAddress(0, line), part.source_.request_.cache->ll.line, isWrite,
                 std::exchange(part.stream_->instructions, 0), part.clock_},
                visit);
  }
};

template <class Prepare, class Visit>
void ExportSource::Part::read(const Prepare &prepare, const Visit &visit) {
  for (size_t index = 0; index < std::max<size_t>(epochs_.size(), 1); ++index) {
    query::Selection::Reader reader = open(index);
    prepare(reader.cursor());
    readAll(reader, visit);
  }
}

inline const Access *ExportSource::Part::nextOfAll(Cursor::Source &cursor) {
  while (true) {
    try {
      return cursor.next();
    } catch (const Error &error) {
      noteFailure(source_.request_, error.what(), totals_);
    }
  }
}

template <class Visit>
void ExportSource::Part::readAll(query::Selection::Reader &reader, const Visit &visit) {
  uint64_t seen = 0;
  const Cursor &cursor = reader.cursor();
  const bool hasEnds = source_.span_.from || source_.span_.to;
  while (const Access *access = hasEnds ? nextInSpan(reader) : nextOfAll(cursor.source())) {
    if (!stream_ || access->position.stream != streamId_) [[unlikely]]
      switchTo(*access);
    if (++seen % kProgressStep == 0 && source_.progress_) [[unlikely]]
      source_.progress_->advance(kProgressStep);

    clock_ += stream_->isChosen ? access->instructions : 0;
    const bool isWanted = filter_.matches(*access, &cursor);
    totals_.accesses += isWanted;
    totals_.uncertain += isWanted && access->uncertain;
    if (cache_) {
      stream_->instructions += access->instructions;
      MemoryTraffic<Visit> traffic{{}, *this, *access, visit, isWanted};
      simulate(*access, traffic);
    } else if (isWanted) {
      emit({access, access->address, access->value.size(), access->isWrite(), access->instructions, clock_}, visit);
    }
  }
}

template <class Observer>
void ExportSource::Part::simulate(const Access &access, Observer &observer) {
  if (!access.value.empty())
    cache_->access(*core_, analysis::globalAddress(access.process, access.address), access.value.size(),
                   access.isWrite(), observer);
}

template <class Visit>
void ExportSource::Part::emit(const Transfer &transfer, const Visit &visit) {
  totals_.reads += !transfer.isWrite;
  totals_.writes += transfer.isWrite;
  totals_.noteProcess(transfer.access->process);
  visit(transfer);
}

} // namespace memreel::cli
