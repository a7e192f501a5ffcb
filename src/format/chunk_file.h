// Finds and reads the chunks of a trace file, whatever has happened to it.
#pragma once

#include "format/chunk_bytes.h"
#include "format/file.h"
#include "support/descriptor.h"

#include <optional>
#include <string>

namespace memreel::format {

struct ChunkPlace {
  uint64_t offset = 0;
  ChunkHeader header;

  uint64_t end() const { return offset + sizeof(ChunkHeader) + header.bodyBytes; }
};

/// Any number of threads may use one at once.
class ChunkFile {
public:
  /// Throws memreel::Error for what cannot be opened, is no trace or is too new.
  explicit ChunkFile(const std::string &path);

  const FileHeader &header() const { return header_; }
  uint64_t size() const { return size_; }

  /// The first sound chunk header at or after `offset`. Its body may be damaged, or reach past the end of the file.
  std::optional<ChunkPlace> findChunk(uint64_t offset) const;
  /// Throws BadChunk unless header and body match their sums.
  ChunkHeader readChunk(uint64_t offset, std::vector<uint8_t> &body) const;

private:
  size_t readAt(uint64_t offset, void *bytes, size_t count) const;
  bool isSound(const ChunkHeader &header) const;

  std::string path_;
  support::Descriptor descriptor_;
  uint64_t size_ = 0;
  FileHeader header_;
};

} // namespace memreel::format
