// Appends chunks to one file.
#pragma once

#include "format/definition_list.h"
#include "format/file.h"
#include "format/section.h"

#include <string>

namespace memreel::record {

/// Once a write has failed or would pass the limit, it takes nothing more, so the file is a true prefix of the trace.
class ChunkWriter {
public:
  explicit ChunkWriter(int descriptor, uint64_t limit = UINT64_MAX);

  void writeStart(uint32_t flags, const std::vector<std::string> &command);
  void writeRecipes(uint32_t id, std::span<const uint8_t> recipes);
  /// Definitions are gathered, and reach the file before any later log or heap notes.
  void define(const format::Definition &definition);
  void writeLog(const format::LogSpan &span, uint16_t flags, std::span<const uint32_t> backwardKeys,
                std::span<const uint8_t> payload, format::Effort effort);
  void writeHeapNotes(uint32_t stream, uint32_t epoch, std::span<const format::HeapNote> notes, format::Effort effort);
  /// Fills in the header's sizes, counts and sums.
  void write(format::ChunkHeader header, std::span<const uint8_t> body);
  /// Hands all that it has to the kernel.
  void flush();
  /// Fills in `offset` and `reason`.
  void writeEnd(format::EndBody end);
  void fail(int error);
  /// Goes on in another file, which holds a copy of all that has been handed to the kernel.
  void continueIn(int descriptor) { descriptor_ = descriptor; }

  uint64_t size() const { return written_ + pending_.size(); }
  /// Finished as long as it takes more.
  format::EndReason state() const { return state_; }
  bool isOpen() const { return state_ == format::EndReason::Finished; }
  int error() const { return error_; }

private:
  void writeBatch();
  void append(format::ChunkHeader header, std::span<const uint8_t> body);
  void appendWithinLimit(const format::ChunkHeader &header, std::span<const uint8_t> body);
  void writePending();

  int descriptor_;
  uint64_t limit_;
  uint64_t salt_;
  uint64_t written_ = 0;
  uint32_t batches_ = 0;
  format::EndReason state_ = format::EndReason::Finished;
  int error_ = 0;
  std::vector<uint8_t> pending_;
  std::vector<size_t> pendingEnds_; // of each chunk in `pending_`
  std::vector<uint8_t> batch_;
  std::vector<uint8_t> body_;
};

} // namespace memreel::record
