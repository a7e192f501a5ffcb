// Who touches which bytes of one cache line, and which of them would take it from one another.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

namespace memreel::analysis {

/// The accesses of one thread in one phase, through one expression, to one line. A use with a count of zero is *spent*:
/// its conflicts have been counted, and it only remembers who holds the line and who wrote it.
struct LineUse {
  uint64_t mask; // a bit for each byte
  uint32_t expression;
  uint32_t group; // see stack_groups.h
  uint64_t count : 45;
  uint64_t size : 7; // the most bytes of one access
  uint64_t write : 1;
  uint64_t counted : 1;
  uint64_t fresh : 1;      // no other group has written since; it is enough that one of a group's uses says so
  int64_t recordStart : 9; // of the first access's struct, from the line's start, but at least kFarBefore
  int32_t objectStart;     // likewise, of its object
  uint32_t thread;         // that made the first access
  uint32_t phase;          // see phases.h
  uint32_t time;           // of that phase, on its thread's clock
  uint64_t seenTransfers;
};

/// Pairs of phases that are kept apart, the earlier one first. They are sorted.
using OrderedPhases = std::vector<std::pair<uint32_t, uint32_t>>;
inline constexpr int kFarBefore = -256;

/// A thread's uses of the same bytes, such as the read and the write of an increment.
struct Party {
  LineUse lead; // the use that best stands for it
  uint64_t reads = 0;
  uint64_t writes = 0;
  uint64_t seenTransfers = 0;
  bool counted = false;

  unsigned firstByte() const { return std::countr_zero(lead.mask); }
  unsigned endByte() const { return std::bit_width(lead.mask); }
};

struct Conflict {
  Party victim; // whose accesses need the line back
  Party writer; // the one that takes it away the most
  bool isFalse = false;
  uint64_t possibleTransfers = 0;
};

/// At most one for each party.
std::vector<Conflict> conflictsOf(std::span<const LineUse> uses, const OrderedPhases &ordered);

} // namespace memreel::analysis
