// The public Cursor is a Reader that throws at each failure, and that is set up only when it is first read.
#pragma once

#include "scan/scan.h"

namespace memreel {

class Cursor::Source {
public:
  /// Reads every stream from `start` on, or else only the epoch with that index.
  Source(Trace trace, std::optional<Position> start, std::optional<size_t> epoch)
      : trace_(std::move(trace)), start_(start), epoch_(epoch) {}

  const Access *next() {
    const Access *access = reader().next();
    if (!access) [[unlikely]]
      throwNewFailure();
    return access;
  }
  scan::Reader &reader() { return reader_ ? *reader_ : begin(); }
  /// That of the last access, or null.
  scan::Walker *walker() const { return reader_ ? reader_->running() : nullptr; }

  // Set these before the first access is read.
  bool countsInstructions = false;
  CallVisitor onCall;
  std::function<void(scan::Reader &)> onBegin;

private:
  scan::Reader &begin();
  void throwNewFailure();

  Trace trace_;
  std::optional<Position> start_;
  std::optional<size_t> epoch_;
  std::optional<scan::Scan> scan_;
  std::unique_ptr<scan::Reader> reader_;
  size_t failuresThrown_ = 0;
};

} // namespace memreel
