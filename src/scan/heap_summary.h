// What each chunk of heap notes is about, so that a question on a few bytes decodes only a few chunks.
#pragma once

#include "scan/heap_notes.h"
#include "scan/heap_space.h"

namespace memreel::scan {

struct HeapSummary {
  /// Addresses from the first to the last.
  using Ranges = std::vector<std::pair<uint64_t, uint64_t>>;

  struct Chunk {
    uint32_t stream = 0;
    uint32_t index = 0; // among the stream's
    uint32_t noteCount = 0;
    // Those of its first and last notes. A stamp is the highest of its stream's notes so far.
    uint64_t firstStamp = 0;
    uint64_t firstTick = 0;
    uint64_t lastStamp = 0;
    uint64_t lastTick = 0;
    Ranges allocated{}; // these hold all the bytes that it allocates, and others too
    Ranges released{};  // likewise, the addresses that it releases, and the bytes that it unmaps
    /// For each kind of allocation in it: an index in `sites`, and how many there are.
    std::vector<std::pair<uint32_t, uint32_t>> counts{};
  };

  std::vector<Chunk> chunks; // by stream and index
  std::vector<AllocationSites::Key> sites;

  /// Reads every chunk.
  static HeapSummary of(const HeapNoteFile &file, unsigned jobs);
  std::vector<uint8_t> encode() const;
  /// Nothing if the bytes are no summary of a trace with these chunks.
  static std::optional<HeapSummary> decode(std::span<const uint8_t> bytes, const replay::TraceIndex &index);

  /// A note with that key.
  static format::HeapNote noteOf(const AllocationSites::Key &key);
  static bool overlaps(const Ranges &ranges, uint64_t first, uint64_t last);
};

} // namespace memreel::scan
