#include "record/chunk_writer.h"

#include "format/heap_codec.h"
#include "format/log_codec.h"
#include "support/random.h"

#include <algorithm>
#include <cerrno>
#include <unistd.h>

namespace memreel::record {

using namespace format;

namespace {

constexpr size_t kWriteBytes = 256U << 10;
constexpr size_t kBatchBytes = 1U << 20;
constexpr size_t kEndChunkBytes = sizeof(ChunkHeader) + sizeof(EndBody);

} // namespace

ChunkWriter::ChunkWriter(int descriptor, uint64_t limit)
    : descriptor_(descriptor), limit_(limit), salt_(support::randomNumber()) {
  FileHeader header{.salt = salt_};
  header.sum = sumOf(header);
  appendBytes(pending_, bytesOf(header));
  pendingEnds_.push_back(pending_.size());
}

void ChunkWriter::writeStart(uint32_t flags, const std::vector<std::string> &command) {
  body_.clear();
  appendBytes(body_, bytesOf(StartBody{flags}));
  for (const std::string &argument : command)
    body_.insert(body_.end(), argument.c_str(), argument.c_str() + argument.size() + 1);
  write({.kind = ChunkKind::Start}, body_);
}

void ChunkWriter::writeRecipes(uint32_t id, std::span<const uint8_t> recipes) {
  std::vector<uint8_t> body;
  appendVarint(body, id);
  appendSection(body, recipes, Effort::Normal);
  appendWithinLimit({.kind = ChunkKind::Recipes}, body);
}

void ChunkWriter::define(const Definition &definition) {
  appendDefinition(batch_, definition);
  if (batch_.size() >= kBatchBytes)
    writeBatch();
}

void ChunkWriter::writeBatch() {
  if (batch_.empty())
    return;
  std::vector<uint8_t> body;
  appendSection(body, batch_, Effort::Normal);
  batch_.clear();
  ++batches_;
  // All that follows depends on definitions, and they are small: a second copy lets the trace outlive a bad byte.
  appendWithinLimit({.kind = ChunkKind::Definitions}, body);
  appendWithinLimit({.kind = ChunkKind::Definitions}, body);
}

void ChunkWriter::writeLog(const LogSpan &span, uint16_t flags, std::span<const uint32_t> backwardKeys,
                           std::span<const uint8_t> payload, Effort effort) {
  if (!isOpen())
    return;
  body_.clear();
  encodeLog(body_, span.firstTick, backwardKeys, payload, effort);
  write({.kind = ChunkKind::Log, .flags = flags, .span = span}, body_);
}

void ChunkWriter::writeHeapNotes(uint32_t stream, uint32_t epoch, std::span<const HeapNote> notes, Effort effort) {
  if (!isOpen() || notes.empty())
    return;
  body_.clear();
  encodeHeapNotes(body_, notes, effort);
  ChunkHeader header{.kind = ChunkKind::Heap};
  header.span.stream = stream;
  header.span.epoch = epoch;
  write(header, body_);
}

void ChunkWriter::write(ChunkHeader header, std::span<const uint8_t> body) {
  writeBatch();
  appendWithinLimit(header, body);
}

void ChunkWriter::appendWithinLimit(const ChunkHeader &header, std::span<const uint8_t> body) {
  if (isOpen() && size() + sizeof header + body.size() + kEndChunkBytes > limit_)
    state_ = EndReason::SizeLimit;
  if (isOpen())
    append(header, body);
  if (pending_.size() >= kWriteBytes)
    writePending();
}

void ChunkWriter::append(ChunkHeader header, std::span<const uint8_t> body) {
  header.bodyBytes = body.size();
  header.batches = batches_;
  header.bodySum = sumOf(body);
  header.headerSum = sumOf(header, salt_);
  appendBytes(pending_, bytesOf(header));
  appendBytes(pending_, body);
  pendingEnds_.push_back(pending_.size());
}

void ChunkWriter::flush() {
  writeBatch();
  writePending();
}

void ChunkWriter::writePending() {
  size_t done = 0;
  while (done < pending_.size()) {
    ssize_t count = ::write(descriptor_, pending_.data() + done, pending_.size() - done);
    if (count > 0) {
      done += count;
    } else if (count == 0 || errno != EINTR) {
      fail(count == 0 ? ENOSPC : errno);
      // Taking back the broken chunk may leave room to say how the trace ended.
      auto broken = std::ranges::upper_bound(pendingEnds_, done);
      size_t whole = broken == pendingEnds_.begin() ? 0 : broken[-1];
      if (ftruncate(descriptor_, static_cast<off_t>(written_ + whole)) == 0 && lseek(descriptor_, 0, SEEK_END) >= 0)
        done = whole;
      break;
    }
  }
  written_ += done;
  pending_.clear();
  pendingEnds_.clear();
}

void ChunkWriter::writeEnd(EndBody end) {
  flush();
  end.offset = written_;
  end.reason = state_;
  append({.kind = ChunkKind::End}, bytesOf(end));
  writePending();
}

void ChunkWriter::fail(int error) {
  state_ = EndReason::WriteFailed;
  if (error_ == 0)
    error_ = error;
}

} // namespace memreel::record
