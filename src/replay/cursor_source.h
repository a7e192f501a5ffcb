// Merges streams by their stamps.
#pragma once

#include "replay/stream_reader.h"

namespace memreel {

class Cursor::Source {
public:
  using Epochs = std::span<const replay::EpochEntry *const>;

  /// Reads every stream, and skips what comes before `start`.
  Source(std::shared_ptr<const Trace::Contents> contents, std::optional<Position> start);
  /// Reads these epochs of one stream.
  Source(std::shared_ptr<const Trace::Contents> contents, Epochs epochs);

  /// Set these before the first access is read.
  replay::Extras &extras() { return extras_; }

  const Access *next() {
    const Access *access = plain_ ? plain_->nextIfPlain() : nullptr;
    return access ? access : search();
  }
  /// That of the last access, or null.
  replay::StreamReader *running() const { return running_.get(); }
  /// The other streams that have not ended. Each stands where its last turn left it.
  std::span<const std::unique_ptr<replay::StreamReader>> waiting() const { return waiting_; }

private:
  void add(Epochs epochs);
  void begin();
  void seek(Position start);
  const Access *search();
  bool takeTurn();

  replay::StreamReader *plain_ = nullptr; // the running stream, once nothing is left to skip
  std::shared_ptr<const Trace::Contents> contents_;
  replay::Extras extras_;
  std::optional<Position> start_;
  bool readsAll_;
  bool begun_ = false;

  std::unique_ptr<replay::StreamReader> running_;
  std::vector<std::unique_ptr<replay::StreamReader>> waiting_; // a heap, with the lowest stamp first
  std::vector<std::unique_ptr<replay::StreamReader>> stopped_; // kept for their frames
  uint64_t runUntilStamp_ = 0;

  // After a seek: the access that was found waits for the earlier ones of other streams to be skipped.
  uint64_t skipBelowStamp_ = 0;
  const replay::StreamReader *sought_ = nullptr;
  const Access *soughtAccess_ = nullptr;
};

} // namespace memreel
