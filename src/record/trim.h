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
  /// No stream has taken a stamp later than `lastStamp`.
  Trim(const std::string &path, uint64_t budget, const std::set<uint32_t> &liveProcesses,
       uint64_t lastStamp = UINT64_MAX);

  bool dropsAnything() const { return dropsAnything_; }
  /// Writes all but the Start and End chunks.
  void copyTo(ChunkWriter &out) const;

private:
  /// An epoch with its heap notes, or one chunk of notes from outside any epoch.
  struct Part {
    uint32_t epoch = 0;
    uint64_t bytes = 0;
    uint64_t endTick = 0;
    uint64_t firstStamp = 0; // zero if it has no log
    bool ended = false;
    std::vector<uint64_t> chunks;
    std::vector<uint64_t> heapChunks;
  };

  struct StreamParts {
    uint32_t process = 0;
    bool ended = false;
    uint64_t lastStamp = UINT64_MAX;
    std::vector<Part> parts;
    size_t firstKept = 0;

    void end(uint64_t stamp) {
      ended = true;
      lastStamp = stamp;
    }
    /// Ticks before this are dropped.
    uint64_t cutTick() const;
    /// No dropped access has a later stamp. Zero if none is dropped.
    uint64_t cutStamp() const;
  };

  void addChunk(const format::ChunkPlace &place);
  void chooseParts(uint64_t budget);
  void chooseProcesses(const std::set<uint32_t> &liveProcesses);
  void noteDropped(uint32_t process, uint64_t stamp);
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
  std::map<uint32_t, uint64_t> droppedUpTo_; // a stamp for each process that stays, and under zero for the others
  bool dropsAnything_ = false;
};

} // namespace memreel::record
