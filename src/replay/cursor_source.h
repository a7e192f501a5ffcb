// Merges streams by their stamps.
#pragma once

#include "replay/stream_reader.h"

namespace memreel {

class Cursor::Source {
public:
  explicit Source(std::shared_ptr<const Trace::Contents> contents) : contents_(std::move(contents)) {}

  /// Adds one stream's epochs, which must outlive this.
  void add(std::span<const replay::EpochEntry *const> epochs);
  /// Adds every stream, and skips what comes before `start`.
  void seek(Position start);

  const Access *next();
  CallStack callStack() const { return running_ ? running_->callStack() : CallStack(); }

private:
  bool takeTurn();

  std::shared_ptr<const Trace::Contents> contents_;
  std::unique_ptr<replay::StreamReader> running_;
  std::vector<std::unique_ptr<replay::StreamReader>> waiting_; // a heap, with the lowest stamp first
  uint64_t runUntilStamp_ = 0;

  // After a seek: the access that was found waits for the earlier ones of other streams to be skipped.
  uint64_t skipBelowStamp_ = 0;
  const replay::StreamReader *sought_ = nullptr;
  const Access *soughtAccess_ = nullptr;
};

} // namespace memreel
