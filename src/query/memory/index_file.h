// The container of TRACE.index: compressed blocks, and one root block that says what the others are.
//
// An index holds values from the program's memory, and may outlive its trace. So each block is encrypted with a key
// that only the trace can give. A block that decrypts is thereby also known to be undamaged, and of this very trace.
#pragma once

#include "memreel/trace.h"
#include "support/output_file.h"

#include <array>
#include <map>
#include <mutex>

namespace memreel::query {

/// Where a block lies in the file.
struct IndexBlock {
  uint64_t offset = 0;
  uint32_t storedBytes = 0;
  uint32_t bytes = 0; // once expanded
};

/// What identifies a trace, and cannot be guessed without it.
using TraceSecret = std::array<uint8_t, 32>;
TraceSecret secretOf(const Trace &trace, const std::string &path);

/// Its functions throw std::system_error or Error if the file cannot be written.
class IndexWriter {
public:
  IndexWriter(const std::string &path, const TraceSecret &secret);

  /// Any thread may call this. A program that goes over the same data in every epoch gives equal blocks, which are
  /// stored once.
  IndexBlock add(std::span<const uint8_t> bytes);
  /// Makes the file appear at its path.
  void finish(IndexBlock root);

private:
  void writeAt(uint64_t offset, std::span<const uint8_t> bytes) const;

  support::OutputFile file_;
  uint64_t salt_;
  std::array<uint8_t, 32> key_;
  std::mutex mutex_;
  std::map<std::pair<uint64_t, uint64_t>, IndexBlock> blocksByHash_;
  uint64_t end_;
};

class IndexReader {
public:
  /// Only a plain file of the user's own is trusted.
  IndexReader(const std::string &path, const TraceSecret &secret);

  /// Whether the file is an index of any trace, or the start of one, and so may be replaced.
  bool isIndex() const { return isIndex_; }
  // These give nothing if the file is missing, damaged or of another trace.
  std::optional<std::vector<uint8_t>> root() const { return read(root_); }
  std::optional<std::vector<uint8_t>> read(IndexBlock block) const;

private:
  support::Descriptor file_;
  uint64_t fileBytes_ = 0;
  bool isIndex_ = false;
  std::array<uint8_t, 32> key_{};
  IndexBlock root_;
};

} // namespace memreel::query
