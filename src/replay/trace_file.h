// A trace file, opened and indexed: what it defines and where its logs are. Nothing here replays.
#pragma once

#include "format/chunk_file.h"
#include "format/definitions.h"
#include "format/log.h"
#include "memreel/trace.h"

#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

namespace memreel::replay {

struct EpochEntry {
  Epoch epoch;                  // `endTick` is that of its last usable chunk
  uint64_t stamp = 0;           // at its first tick
  bool whole = false;           // its last chunk ends the epoch
  std::vector<uint64_t> chunks; // file offsets, with no gap in their sequence
};

struct StreamEntry {
  format::StreamDefinition definition{};
  std::optional<format::StreamEndDefinition> end;
  std::vector<format::InterruptionDefinition> interruptions; // by tick
  std::vector<uint64_t> heapChunks;                          // file offsets, in order
};

struct FunctionEntry {
  format::FunctionDefinition definition{};
  std::vector<uint64_t> constants;
};

struct GlobalsEntry {
  uint32_t process = 0;
  std::vector<uint64_t> words;
};

struct GapEntry {
  format::GapDefinition definition;
  std::string program; // its path, if the gap is about a program that is not in the trace
};

/// One buffer's events, as the runtime wrote them but with the keys in forward order.
struct LogChunk {
  format::LogSpan span{};
  std::vector<uint32_t> keys;
  std::vector<uint8_t> payload;
};

/// Every stream's process and every epoch's stream is defined, and a process's `forkedFrom` is zero or a defined
/// process with a smaller id: what would break that is left out and named in `gaps`.
struct TraceIndex {
  Recording recording;
  std::vector<std::string> gaps;
  std::vector<GapEntry> recordedGaps;                          // those of `gaps` that the recorder knew of, as data
  std::vector<format::SharedMappingDefinition> sharedMappings; // by stamp
  std::vector<Process> processes;                              // by id
  std::map<uint32_t, StreamEntry> streams;
  std::vector<EpochEntry> epochs; // by stamp, then stream and index
  std::vector<Mark> marks;
  std::unordered_map<uint32_t, FunctionEntry> functions;
  std::vector<format::TokenDefinition> tokens;
  /// Encoded recipes by module id. Modules with equal recipes share them.
  std::map<uint32_t, std::shared_ptr<const std::vector<uint8_t>>> modules;
  std::map<uint32_t, GlobalsEntry> globals; // by module id
  std::map<uint32_t, uint64_t> startStamps; // by process id
};

/// Throws Error for what is no trace or is too new. Damage costs only the epochs that it touches.
class TraceFile {
public:
  explicit TraceFile(const std::string &path);

  const TraceIndex &index() const { return index_; }
  // These may run on many threads at once, and reuse the memory of their last argument. They throw Error for
  // damage that opening did not find: only a small file has all of its checksums verified then.
  void readLog(uint64_t offset, LogChunk &chunk) const;
  void readHeapNotes(uint64_t offset, std::vector<format::HeapNote> &notes) const;

private:
  std::string path_;
  format::ChunkFile file_;
  TraceIndex index_;
};

} // namespace memreel::replay
