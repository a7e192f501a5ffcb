// Boils the heap notes of dropped epochs down to those that the rest of a trace needs.
#pragma once

#include "format/chunk_file.h"

#include <map>
#include <set>

namespace memreel::record {

struct StreamNotes {
  uint32_t stream = 0;
  std::vector<uint64_t> chunks; // file offsets
  size_t droppedChunks = 0;     // the first so many are being dropped
};

/// All the notes of one process.
struct HeapHistory {
  std::vector<StreamNotes> streams;
  std::set<uint64_t> forkStamps; // a block that was live at one of these lives on in a child
  bool inheritsBlocks = false;
};

using NotesByStream = std::map<uint32_t, std::vector<format::HeapNote>>;

/// Of the dropped notes, those of blocks that are still live, and the releases of blocks that stay in the trace.
NotesByStream notesThatStillMatter(const format::ChunkFile &file, const HeapHistory &history);

} // namespace memreel::record
