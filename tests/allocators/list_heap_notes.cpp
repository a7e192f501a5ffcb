// Prints a trace's heap notes in the order of the file: list-heap-notes TRACE
#include "format/chunk_file.h"
#include "format/heap_codec.h"

#include <fmt/core.h>

using namespace memreel::format;

int main(int /*argc*/, char **argv) {
  constexpr const char *kActions[] = {"allocate", "release", "map", "unmap", "pool-allocate", "pool-release"};
  constexpr const char *kFamilies[] = {"unknown", "malloc", "new", "new[]"};
  const ChunkFile file(argv[1]);
  std::vector<uint8_t> body;
  std::vector<HeapNote> notes;
  for (auto place = file.findChunk(sizeof(FileHeader)); place; place = file.findChunk(place->end())) {
    if (file.readChunk(place->offset, body).kind != ChunkKind::Heap)
      continue;
    decodeHeapNotes(body, notes);
    for (const HeapNote &note : notes)
      fmt::print("{} {:#x} {} {}{}{}\n", kActions[static_cast<size_t>(note.action())], note.address, note.size,
                 kFamilies[static_cast<size_t>(note.family())], note.isZeroed() ? " zeroed" : "",
                 note.isResize() ? " resize" : "");
  }
}
