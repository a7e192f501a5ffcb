// Copies the end of a trace: its newest whole epochs, and the definitions and heap blocks that they need.
#pragma once

#include "format/chunk_file.h"
#include "record/chunk_writer.h"
#include "record/live_heap.h"

#include <map>
#include <set>

namespace memreel::record {

class Trim {
public:
  /// Chooses what fits in about `budget` bytes. The newest epoch and those still being recorded always stay.
  Trim(const std::string &path, uint64_t budget, const std::set<uint32_t> &liveProcesses);

  bool dropsAnything() const { return dropsAnything_; }
  /// Writes all but the Start and End chunks.
  void copyTo(ChunkWriter &out) const;

private:
  /// An epoch with its heap notes, or one chunk of notes from outside any epoch.
  struct Part {
    uint32_t epoch = 0;
    uint64_t bytes = 0;
    uint64_t endTick = 0;
    bool ended = false;
    std::vector<uint64_t> chunks;
    std::vector<uint64_t> heapChunks;
  };

  struct StreamParts {
    uint32_t process = 0;
    bool ended = false;
    std::vector<Part> parts;
    size_t firstKept = 0;

    /// Ticks before this are dropped.
    uint64_t cutTick() const;
  };

  void addChunk(const format::ChunkPlace &place);
  void chooseParts(uint64_t budget);
  void chooseProcesses(const std::set<uint32_t> &liveProcesses);
  NotesByStream liveBlocks() const;
  bool isNeeded(const format::Definition &definition, const NotesByStream &blocks) const;
  template <class Visit>
  void forEachDefinition(const Visit &visit) const;

  format::ChunkFile file_;
  std::vector<uint64_t> recipeChunks_;
  std::vector<uint64_t> batchChunks_;
  uint64_t fixedBytes_ = 0; // of recipes and definitions
  std::map<uint32_t, StreamParts> streams_;
  std::map<uint32_t, format::ProcessDefinition> processes_;
  std::set<uint32_t> keptProcesses_;
  bool dropsAnything_ = false;
};

} // namespace memreel::record
