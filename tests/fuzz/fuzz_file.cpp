// The input is a trace file. Its sums are put right, so that changes reach the index and the codecs.
#include "memory_file.h"
#include "replay/trace_file.h"

namespace {

using namespace memreel;

void reseal(std::span<uint8_t> bytes) {
  format::FileHeader file;
  if (bytes.size() < sizeof file)
    return;
  std::memcpy(&file, bytes.data(), sizeof file);
  file.sum = sumOf(file);
  std::memcpy(bytes.data(), &file, sizeof file);
  format::ChunkHeader chunk;
  for (size_t at = sizeof file; at + sizeof chunk <= bytes.size();) {
    std::memcpy(&chunk, &bytes[at], sizeof chunk);
    if (chunk.sync != format::kChunkSync || chunk.bodyBytes > bytes.size() - at - sizeof chunk) {
      ++at;
      continue;
    }
    chunk.bodySum = format::sumOf(bytes.subspan(at + sizeof chunk, chunk.bodyBytes));
    chunk.headerSum = sumOf(chunk, file.salt);
    std::memcpy(&bytes[at], &chunk, sizeof chunk);
    at += sizeof chunk + chunk.bodyBytes;
  }
}

void readAll(const replay::TraceFile &file) {
  const replay::TraceIndex &index = file.index();
  replay::LogChunk chunk;
  for (const replay::EpochEntry &entry : index.epochs) {
    if (!index.streams.contains(entry.epoch.stream) || entry.chunks.empty() ||
        entry.epoch.endTick - entry.epoch.firstTick > format::kMaxEpochTicks)
      std::abort();
    for (uint64_t offset : entry.chunks)
      file.readLog(offset, chunk);
  }
  std::vector<format::HeapNote> notes;
  for (const auto &[id, stream] : index.streams)
    for (uint64_t offset : stream.heapChunks)
      file.readHeapNotes(offset, notes);
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  std::vector<uint8_t> bytes(data, data + size);
  reseal(bytes);
  int descriptor = test::emptyMemoryFile();
  if (write(descriptor, bytes.data(), size) != static_cast<ssize_t>(size))
    std::abort();
  try {
    readAll(replay::TraceFile(test::pathOf(descriptor)));
  } catch (const Error &) { // NOLINT(bugprone-empty-catch): the right answer to bad input
  }
  return 0;
}
