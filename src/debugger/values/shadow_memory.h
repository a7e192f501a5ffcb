// What a replay has seen of memory so far, so that a condition which is tested a million times need not search the
// trace for each byte. It is only a cache of query::Memory: it may forget anything, and does wherever it could be out
// of date.
#pragma once

#include "debugger/execution/activation.h"
#include "replay/core.h"
#include "support/hash.h"

#include <tsl/robin_map.h>

namespace memreel::scan {
class HeapCursor;
} // namespace memreel::scan

namespace memreel::debugger {

class DebugSymbols;

class ShadowMemory {
public:
  explicit ShadowMemory(DebugSymbols &symbols);
  ~ShadowMemory();

  /// Nothing if the byte is not cached.
  std::optional<std::pair<uint8_t, Knowledge>> find(uint64_t address);
  /// From the first call on, it also keeps what a replay shows it.
  void remember(uint64_t address, uint8_t byte, Knowledge knowledge);

  // For the replay.
  bool isInUse() const { return isInUse_; }
  /// An epoch begins, or the stamp rises, so other streams may have run.
  void beginRun(scan::Instant now);
  /// `next` is the instant just after the record.
  void take(const replay::Record &record, scan::Instant next) {
    if (isInUse_)
      takeRecord(record, next);
  }
  /// Forgets the blocks that have come or gone by now, since the allocator writes to them unseen.
  void followHeap(scan::Instant now);

private:
  static constexpr uint64_t kPageBytes = 4096;
  enum State : uint8_t { kNotCached, kKnown, kUnseen };
  struct Page {
    std::array<uint8_t, kPageBytes> bytes{};
    std::array<uint8_t, kPageBytes> states{};
  };

  Page *findPage(uint64_t address);
  Page &pageAt(uint64_t address);
  void takeRecord(const replay::Record &record, scan::Instant next);
  void forget(uint64_t address, uint64_t size);
  void clear();

  DebugSymbols &symbols_;
  bool isInUse_ = false;
  tsl::robin_map<uint64_t, std::unique_ptr<Page>, support::NumberHash> pages_;
  std::array<std::pair<uint64_t, Page *>, 64> recentPages_{};
  scan::Instant last_;
  std::unique_ptr<scan::HeapCursor> heap_;
};

} // namespace memreel::debugger
