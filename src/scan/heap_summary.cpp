#include "scan/heap_summary.h"

#include "format/transfers.h"
#include "support/scheduler.h"

#include <algorithm>

namespace memreel::scan {
namespace {

using format::transfers::each;
using format::transfers::numbers;

/// Ranges are rounded out to multiples of this, which joins most neighbours at once.
constexpr uint64_t kRangeGranule = 64U << 10;
constexpr size_t kMostRanges = 32;

class RangeCollector {
public:
  void add(uint64_t address, uint64_t size) {
    const std::pair range(address & ~(kRangeGranule - 1),
                          (address + std::min(size - (size != 0), ~address)) | (kRangeGranule - 1));
    if (std::exchange(recent_[address / kRangeGranule % recent_.size()], range) != range)
      ranges_.push_back(range);
  }

  /// If there are too many, joins them across the smallest gaps.
  HeapSummary::Ranges take() {
    std::ranges::sort(ranges_);
    join(1);
    if (ranges_.size() > kMostRanges) {
      std::vector<uint64_t> gaps;
      for (size_t i = 1; i < ranges_.size(); ++i)
        gaps.push_back(ranges_[i].first - ranges_[i - 1].second);
      std::ranges::nth_element(gaps, gaps.end() - kMostRanges);
      join(gaps[gaps.size() - kMostRanges]);
    }
    return {ranges_.begin(), ranges_.end()};
  }

private:
  void join(uint64_t widestGap) {
    size_t kept = 0;
    for (const auto &range : ranges_)
      if (kept != 0 && (range.first <= ranges_[kept - 1].second || range.first - ranges_[kept - 1].second <= widestGap))
        ranges_[kept - 1].second = std::max(ranges_[kept - 1].second, range.second);
      else
        ranges_[kept++] = range;
    ranges_.resize(kept);
  }

  HeapSummary::Ranges ranges_;
  std::array<std::pair<uint64_t, uint64_t>, 256> recent_{};
};

using SiteCounts = std::map<AllocationSites::Key, uint32_t>;

SiteCounts summarize(const std::vector<format::HeapNote> &notes, HeapSummary::Chunk &chunk) {
  SiteCounts counts;
  constexpr unsigned kRecentBits = 7;
  std::array<SiteCounts::value_type *, 1U << kRecentBits> recent{};
  RangeCollector allocated;
  RangeCollector released;
  for (const format::HeapNote &note : notes) {
    chunk.lastStamp = std::max(chunk.lastStamp, note.stamp);
    (note.allocates() ? allocated : released).add(note.address, note.size);
    if (!note.allocates())
      continue;
    const AllocationSites::Key key = AllocationSites::keyOf(note);
    SiteCounts::value_type *&count = recent[AllocationSites::hashOf(key, kRecentBits)];
    if (!count || count->first != key)
      count = &*counts.try_emplace(key).first;
    ++count->second;
  }
  chunk.noteCount = notes.size();
  if (!notes.empty()) {
    chunk.firstStamp = notes.front().stamp;
    chunk.firstTick = notes.front().tick;
    chunk.lastTick = notes.back().tick;
  }
  chunk.allocated = allocated.take();
  chunk.released = released.take();
  return counts;
}

template <class Stream, class Summary>
void transfer(Stream &stream, Summary &summary) {
  const auto pair = [&](auto &both) { numbers(stream, both.first, both.second); };
  each(stream, summary.sites, [&](auto &key) { numbers(stream, key[0], key[1], key[2]); });
  each(stream, summary.chunks, [&](auto &chunk) {
    numbers(stream, chunk.stream, chunk.index, chunk.noteCount, chunk.firstStamp, chunk.firstTick, chunk.lastStamp,
            chunk.lastTick);
    each(stream, chunk.allocated, pair);
    each(stream, chunk.released, pair);
    each(stream, chunk.counts, pair);
  });
}

std::vector<HeapSummary::Chunk> emptyChunksOf(const replay::TraceIndex &index) {
  std::vector<HeapSummary::Chunk> chunks;
  for (const auto &[id, stream] : index.streams)
    for (uint32_t i = 0; i < stream.heapChunks.size(); ++i)
      chunks.push_back({id, i});
  return chunks;
}

} // namespace

HeapSummary HeapSummary::of(const HeapNoteFile &file, unsigned jobs) {
  const replay::TraceIndex &index = file.contents().index();
  HeapSummary summary{emptyChunksOf(index), {}};
  SiteCounts siteIndices;
  support::parallelMerge(summary.chunks.size(), jobs, [&](size_t i, unsigned) -> support::Merge {
    Chunk &chunk = summary.chunks[i];
    SiteCounts counts = summarize(*file.read(index.streams.at(chunk.stream).heapChunks[chunk.index]), chunk);
    return [&, counts = std::move(counts)] {
      if (chunk.index != 0) {
        chunk.firstStamp = std::max(chunk.firstStamp, (&chunk)[-1].lastStamp);
        chunk.lastStamp = std::max(chunk.lastStamp, chunk.firstStamp);
      }
      for (const auto &[key, count] : counts) {
        const auto [known, isNew] = siteIndices.try_emplace(key, summary.sites.size());
        if (isNew)
          summary.sites.push_back(key);
        chunk.counts.emplace_back(known->second, count);
      }
    };
  });
  return summary;
}

std::vector<uint8_t> HeapSummary::encode() const {
  format::transfers::Writer writer;
  transfer(writer, *this);
  return std::move(writer.bytes);
}

std::optional<HeapSummary> HeapSummary::decode(std::span<const uint8_t> bytes, const replay::TraceIndex &index) {
  HeapSummary summary;
  format::transfers::Reader reader(bytes);
  transfer(reader, summary);
  const auto fits = [&](const Chunk &chunk, const Chunk &expected) {
    return chunk.stream == expected.stream && chunk.index == expected.index &&
           std::ranges::all_of(chunk.counts, [&](const auto &count) { return count.first < summary.sites.size(); });
  };
  if (reader.failed() || !std::ranges::equal(summary.chunks, emptyChunksOf(index), fits))
    return std::nullopt;
  return summary;
}

format::HeapNote HeapSummary::noteOf(const AllocationSites::Key &key) {
  return {0, 0, 0, 0, static_cast<uint32_t>(key[0] >> 32), static_cast<uint32_t>(key[0]), key[1], key[2]};
}

bool HeapSummary::overlaps(const Ranges &ranges, uint64_t first, uint64_t last) {
  const auto next = std::ranges::partition_point(ranges, [&](const auto &range) { return range.second < first; });
  return next != ranges.end() && next->first <= last;
}

} // namespace memreel::scan
