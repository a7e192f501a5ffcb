// What an export holds: the accesses of a shard that pass the filters, or what they move between cache and memory.
//
//   Source source(job, {.order = Source::Order::Interleaved});
//   source.forEachPart([&](Source::Part &part) {
//     part.read([&](const Transfer &transfer) { ... });
//   });
#pragma once

#include "analysis/cache/cache_model.h"
#include "analysis/global_address.h"
#include "export/job.h"
#include "scan/machine_traffic.h"
#include "scan/overlap.h"

#include <atomic>
#include <map>

namespace memreel::exporting {

/// An access or, after a cache, a line that is read from memory or written back to it.
struct Transfer {
  const Access *access; // after a cache, the one that caused it
  uint64_t address;
  uint64_t size;
  bool isWrite;
  // These two count IR instructions, if Source::Needs asks for that.
  uint64_t instructions; // since the stream's last access or, after a cache, its last transfer
  uint64_t clock;        // since the start of the part; where threads overlap, of the one that is furthest on
};

class Source {
public:
  enum class Order : uint8_t {
    Any,         // epoch by epoch will do
    Interleaved, // threads come as they ran, except in a shard
    OnePart,     // the same, and the trace is not divided
  };
  struct Needs {
    Order order = Order::Any;
    bool instructions = false;
    bool calls = false; // for scan::Reader::onCall
  };

  /// Throws Error for a `--from` or `--to` that cannot be used.
  Source(Job &job, Needs needs);

  /// The share of the trace that one thread reads in one go.
  class Part {
  public:
    /// Calls `prepare` with each scan::Reader before it starts, and `visit` with each Transfer.
    template <class Prepare, class Visit>
    void read(const Prepare &prepare, const Visit &visit);
    template <class Visit>
    void read(const Visit &visit) {
      read([](scan::Reader &) {}, visit);
    }
    /// For simulators. It leaves out pages that an allocator only mapped. With a cache or a clock, threads overlap as
    /// on cores of their own, and the cache also sees the writes to locks and the prefetches.
    template <class Visit>
    void readAsMachine(const Visit &visit);

    /// Parts count from zero, and start in order.
    size_t index() const { return index_; }
    /// The number of the thread that reads it, below Source::workers.
    unsigned worker() const { return worker_; }
    bool isChosen(const Stream &stream) const { return filter_.matchesThread(stream.pid, stream.thread); }
    /// Whether fewer parts are being read than there may be threads.
    bool isCoreSpare() const { return source_.partsBeingRead_ < source_.workers(); }

  private:
    friend class Source;
    struct StreamState {
      bool isChosen;
      uint64_t instructions; // after a cache, those that no transfer has carried yet
      uint64_t clock = 0;
      scan::UntouchedPages untouched{};
    };
    template <class Visit>
    class StreamRunner;
    template <class Visit>
    struct MemoryTraffic;

    Part(Source &source, size_t index, unsigned worker);
    /// Gives the cache all that comes before `--from`.
    void warmUp();
    template <class Observer>
    void simulate(const Access &access, Observer &observer);
    /// Returns the tick of what is next, or nothing at the end.
    template <class Visit>
    std::optional<uint64_t> readUntil(scan::Reader &reader, uint64_t endTick, const Visit &visit);
    template <class Visit>
    void take(const Access &access, scan::Instant instant, const Visit &visit);
    template <class Visit>
    void takeNote(const scan::Walker &walker, const scan::Record &record, const Visit &visit);
    template <class Visit>
    void emit(const Transfer &transfer, const Visit &visit);
    void switchTo(const Stream &stream);

    Source &source_;
    size_t index_;
    unsigned worker_;
    scan::Filter filter_;
    std::optional<analysis::CacheModel> cache_;
    analysis::CacheModel::Core *core_ = nullptr;
    std::map<uint32_t, StreamState> streams_;
    StreamState *stream_ = nullptr;
    uint32_t streamId_ = 0;
    uint64_t clock_ = 0;
    uint64_t gapCount_ = 0;
    bool isAsMachine_ = false;
    bool overlaps_ = false;
    Totals totals_;
    uint32_t lowestProcess_ = UINT32_MAX;
    uint32_t highestProcess_ = 0;
  };

  /// Calls `work` once for each part, on several threads, and then adds the counts and the failures to the job.
  void forEachPart(const std::function<void(Part &)> &work);
  // The same in steps, for a caller that starts the threads itself.
  size_t partCount() const { return parts_.size(); }
  void withPart(size_t index, unsigned worker, const std::function<void(Part &)> &work);
  void finish();

  unsigned workers() const { return workers_; }
  /// Whether threads that ran at the same time come one after another.
  bool separatesThreads() const { return separatesThreads_; }
  /// Whether the transfers so far came from more than one address space.
  bool hasSeveralProcesses() const { return lowestProcess_ < highestProcess_; }

private:
  void groupParts();
  /// Throws Error, unless the request is to go on.
  void stopAtFailure(const scan::Scan &scan) const;

  Job &job_;
  scan::Scan scan_;
  std::vector<scan::Part> scanParts_;
  std::vector<std::span<const scan::Part>> parts_; // an empty one stands for the whole scan
  std::vector<std::string> warmUpFailures_;
  bool separatesThreads_ = false;
  bool hasTime_; // it has a cache or a clock, and so one part
  unsigned workers_;
  std::atomic<unsigned> partsBeingRead_ = 0;
  std::mutex mutex_; // for the job's totals, and the two below
  uint32_t lowestProcess_ = UINT32_MAX;
  uint32_t highestProcess_ = 0;
};

template <class Visit>
struct Source::Part::MemoryTraffic : analysis::CacheObserver {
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
      part.emit({&access, analysis::localAddress(line), part.source_.job_.request.cache->ll.line, isWrite,
                 std::exchange(part.stream_->instructions, 0), part.clock_},
                visit);
  }
};

template <class Prepare, class Visit>
void Source::Part::read(const Prepare &prepare, const Visit &visit) {
  const std::span<const scan::Part> parts = source_.parts_[index_];
  for (size_t i = 0; i < std::max<size_t>(parts.size(), 1); ++i) {
    scan::Reader reader = parts.empty() ? source_.scan_.read() : source_.scan_.read(parts[i]);
    prepare(reader);
    readUntil(reader, replay::kNever, visit);
  }
}

template <class Visit>
class Source::Part::StreamRunner final : public scan::Overlap::Runner {
public:
  StreamRunner(Part &part, const scan::Part &own, const Visit &visit)
      : part_(part), reader_(part.source_.scan_.read(own)), visit_(visit),
        stream_(reader_.trace().contents().stream(reader_.trace().epochs()[own.epochs.front()].stream)) {}

  std::optional<uint64_t> runUntil(uint64_t endTick, bool hasWaited) override {
    part_.switchTo(stream_);
    if (hasWaited)
      part_.stream_->clock = part_.clock_;
    return part_.readUntil(reader_, endTick, visit_);
  }

private:
  Part &part_;
  scan::Reader reader_;
  const Visit &visit_;
  const Stream &stream_;
};

template <class Visit>
void Source::Part::readAsMachine(const Visit &visit) {
  const Job &job = source_.job_;
  isAsMachine_ = true;
  overlaps_ = source_.hasTime_ && scan::Overlap::appliesTo(job.trace);
  if (!overlaps_)
    return read(visit);
  scan::Overlap(job.trace, job.request.jobs).run(source_.scan_, [&](const scan::Part &own) {
    return std::make_unique<StreamRunner<Visit>>(*this, own, visit);
  });
}

template <class Visit>
std::optional<uint64_t> Source::Part::readUntil(scan::Reader &reader, uint64_t endTick, const Visit &visit) {
  while (scan::Walker *walker = reader.nextRun()) {
    if (walker->stream().id != streamId_) [[unlikely]]
      switchTo(walker->stream());
    if (std::exchange(gapCount_, reader.gapCount()) != reader.gapCount()) [[unlikely]]
      source_.stopAtFailure(source_.scan_);
    while (const scan::Record *record = walker->nextRecord()) {
      if (walker->tickOf(*record) >= endTick)
        return walker->tickOf(*record);
      if (const replay::ReplaySite &site = walker->takeTick(); site.kind <= SiteKind::Write)
        take(walker->access(), walker->instant(), visit);
      else if (site.note != format::Note::None && isAsMachine_ && cache_) [[unlikely]]
        takeNote(*walker, *record, visit);
    }
  }
  source_.stopAtFailure(source_.scan_);
  return std::nullopt;
}

template <class Visit>
void Source::Part::take(const Access &access, scan::Instant instant, const Visit &visit) {
  stream_->clock = (overlaps_ ? stream_->clock : clock_) + (stream_->isChosen ? access.instructions : 0);
  clock_ = std::max(clock_, stream_->clock);
  if ((isAsMachine_ || cache_) &&
      stream_->untouched.holds(replay::replaySite(*access.site), access.address, access.value.size())) [[unlikely]]
    return;
  const bool isWanted = filter_.matches(access, instant);
  totals_.accesses += isWanted;
  totals_.uncertain += isWanted && access.uncertain;
  if (cache_) {
    stream_->instructions += access.instructions;
    MemoryTraffic<Visit> traffic{{}, *this, access, visit, isWanted};
    simulate(access, traffic);
  } else if (isWanted) {
    emit({&access, access.address, access.value.size(), access.isWrite(), access.instructions, clock_}, visit);
  }
}

template <class Visit>
void Source::Part::takeNote(const scan::Walker &walker, const scan::Record &record, const Visit &visit) {
  const bool isLock = scan::writesLock(record.site->note);
  if (!isLock && record.site->note != format::Note::Prefetch)
    return;
  Access access = walker.access();
  access.site = record.site;
  access.address = record.address;
  access.value = {reinterpret_cast<const uint8_t *>(&record.value), isLock ? scan::kLockWordBytes : 1};
  MemoryTraffic<Visit> traffic{{}, *this, access, visit, filter_.matches(access, walker.instant())};
  cache_->access(*core_, analysis::globalAddress(access.process, access.address), access.value.size(), isLock, traffic);
}

template <class Observer>
void Source::Part::simulate(const Access &access, Observer &observer) {
  const uint64_t address = analysis::globalAddress(access.process, access.address);
  const uint32_t lineBytes = source_.job_.request.cache->ll.line;
  if (access.site->streaming) [[unlikely]] {
    // Such stores are combined, so the one that covers the start of a line stands for the line's write.
    for (uint64_t line = address + -address % lineBytes; line < address + access.value.size(); line += lineBytes)
      observer.writeBack(line);
  } else if (!access.value.empty()) {
    cache_->access(*core_, address, access.value.size(), access.isWrite(), observer);
  }
}

template <class Visit>
void Source::Part::emit(const Transfer &transfer, const Visit &visit) {
  totals_.reads += !transfer.isWrite;
  totals_.writes += transfer.isWrite;
  lowestProcess_ = std::min(lowestProcess_, transfer.access->process);
  highestProcess_ = std::max(highestProcess_, transfer.access->process);
  visit(transfer);
}

} // namespace memreel::exporting
