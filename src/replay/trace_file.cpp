#include "replay/trace_file.h"

#include "format/heap_codec.h"
#include "format/lift.h"
#include "format/log_codec.h"
#include "replay/trace_index.h"

#include <fmt/core.h>

namespace memreel::replay {
namespace {

template <class Decode>
void decodeChunk(const format::ChunkFile &file, const std::string &path, uint64_t offset, const Decode &decode) {
  thread_local std::vector<uint8_t> body;
  try {
    format::ChunkHeader header = file.readChunk(offset, body);
    decode(header, body);
  } catch (const format::BadChunk &bad) {
    throw Error(fmt::format("the chunk at byte {} of {} is damaged ({}); copy the trace or record it again", offset,
                            path, bad.what()));
  }
}

} // namespace

TraceFile::TraceFile(const std::string &path) : path_(path), file_(path), index_(indexTrace(file_, path)) {}

void TraceFile::readLog(uint64_t offset, LogChunk &chunk) const {
  decodeChunk(file_, path_, offset, [&](const format::ChunkHeader &header, std::span<const uint8_t> body) {
    chunk.span = header.span;
    format::decodeLog(body, header.span.firstTick, chunk.keys, chunk.payload);
  });
}

void TraceFile::readHeapNotes(uint64_t offset, std::vector<format::HeapNote> &notes) const {
  decodeChunk(file_, path_, offset, [&](const format::ChunkHeader &, std::span<const uint8_t> body) {
    format::decodeHeapNotes(body, notes);
  });
  format::liftHeapNotes(file_.header().version, notes);
}

} // namespace memreel::replay
