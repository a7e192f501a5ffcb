// Writes the formats that have one record for each access, such as a line of text, on all cores. A format gives:
//
//   struct Records {
//     static constexpr uint64_t kMaxSize = 512; // or kBursts, to split at every 64 bytes
//     void append(output::Block &block, const MemoryRequest &request);
//     void finish(output::Block &block); // if it holds anything back
//   };
//
// Each part gets a copy. A format with cycles or a cache has only one part.
#pragma once

#include "export/source.h"
#include "output/block.h"

namespace memreel::exporting {

/// As kMaxSize, it asks for a record for each block of kBurstBytes that a transfer touches.
inline constexpr uint64_t kBursts = 0;
/// What one request to DRAM moves.
inline constexpr uint64_t kBurstBytes = 64;

struct MemoryRequest {
  const Access *access = nullptr; // that it is part of, or that caused it
  uint64_t address = 0;
  uint64_t size = 0;
  uint64_t cycle = 0;        // only with Format::hasCycles
  uint64_t instructions = 0; // with Format::countsInstructions: since the last request, and its own
  bool isWrite = false;
};

/// Takes a full block, and leaves it empty.
using HandOver = std::function<void(output::Block &)>;
inline constexpr size_t kBlockBytes = 192 << 10;

/// Reads the job's parts on all cores, and writes in order the blocks that `writePart` hands over. Warns of what such
/// formats cannot say.
void writeParts(Job &job, const std::function<void(Source::Part &, const HandOver &)> &writePart);

template <class Records>
void writeRecordsLike(Job &job, const Records &first) {
  const double cyclesPerInstruction = job.request.format->hasCycles ? job.request.cyclesPerInstruction : 0;
  writeParts(job, [&](Source::Part &part, const HandOver &handOver) {
    Records records = first;
    output::Block block;
    std::optional<uint64_t> cycle;
    part.readAsMachine([&](const Transfer &transfer) {
      cycle = static_cast<uint64_t>(static_cast<double>(transfer.clock) * cyclesPerInstruction);
      MemoryRequest request{transfer.access, transfer.address, 0, *cycle, transfer.instructions, transfer.isWrite};
      for (uint64_t left = transfer.size; left != 0; left -= request.size, request.address += request.size) {
        request.size = std::min(left, Records::kMaxSize == kBursts ? kBurstBytes - request.address % kBurstBytes
                                                                   : Records::kMaxSize);
        records.append(block, request);
        request.instructions = 0;
      }
      if (block.size() >= kBlockBytes)
        handOver(block);
    });
    if constexpr (requires { records.finish(block); })
      records.finish(block);
    handOver(block);
    if (job.request.format->hasCycles)
      job.totals.lastCycle = cycle;
  });
}

template <class Records>
void writeRecords(Job &job) {
  writeRecordsLike(job, Records());
}

/// For binary formats, which are all little-endian.
template <class Record>
void appendBytes(output::Block &block, const Record &record) {
  block.append({reinterpret_cast<const char *>(&record), sizeof record});
}

} // namespace memreel::exporting
