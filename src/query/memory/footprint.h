// Which bytes an epoch wrote, and what it found in those that it only read. The index is made of these.
#pragma once

#include "query/memory/coordinates.h"
#include "scan/replayer.h"

namespace memreel::query {

enum class ByteUse : uint8_t {
  None,
  Steady,   // only read, and always with the same value
  Unsteady, // only read, but something else changed it
  Written,
};

/// Of one epoch, on one span.
struct Footprint {
  explicit Footprint(const Span &of) : span(of), uses(of.size), values(of.size) {}

  /// Adds what a block says. Returns false if the block is malformed.
  bool add(std::span<const uint8_t> block);

  Span span;
  std::vector<ByteUse> uses;
  std::vector<uint8_t> values; // of the steady bytes
};

/// Calls `visit(address, bytes)` for each place where a tick may have written unseen. `bytes` is zero for a pointer
/// that was passed, since then any of its object may have been.
template <class Visit>
void forEachUnseenWrite(const replay::Record &record, const Visit &visit) {
  const replay::ReplaySite &site = *record.site;
  if (format::changesBytes(site.note) && record.value != 0)
    visit(record.address, record.value);
  for (size_t i = 0; site.callsUntraced && site.callee && i < site.callee->pointers.size(); ++i)
    if (site.callee->pointers[i].uses & format::kMayWrite)
      visit(record.pointerArgument(i), 0);
}

/// A footprint has those places, and blocks whose size was asked for, as writes to addresses that no program can use.
/// Each byte there stands for 64.
inline Span footprintOfUnseenWrites(const Span &span) {
  return {span.process, uint64_t{1} << 63 | span.address / 64, span.last() / 64 - span.address / 64 + 1};
}

/// Encoded lines of 64 bytes, by rising address.
struct FootprintBlock {
  uint64_t firstAddress = 0;
  uint64_t lastAddress = 0;
  std::vector<uint8_t> bytes;
};

/// Replays an epoch and returns its last stamp, or nothing if it does not replay. Memory is bounded: an epoch that
/// touches a great deal gives several runs of blocks, which may overlap. `advance` is called with the ticks done.
std::optional<uint64_t> takeFootprint(const scan::Replayer &replayer, size_t epoch,
                                      const std::function<void(const FootprintBlock &)> &take,
                                      const std::function<void(uint64_t)> &advance);

} // namespace memreel::query
