// Takes one hop back along the data flow, through registers, calls or memory. It knows no names.
#pragma once

#include "query/origin/hops.h"
#include "query/origin/links.h"

#include <variant>

namespace memreel::query {

class Memory;
struct Piece;

/// Some bits of memory, as they were at a time.
struct Cell {
  uint32_t process = 0;
  uint64_t address = 0;
  Bits bits;                        // they start in the byte at `address`
  std::optional<Position> at{};     // by default, the end
  std::optional<Moment> reader{};   // the step at `at`, if that is where they were used
  std::vector<uint8_t> seen{};      // the bytes that hold them, if they were read
  std::optional<Position> writer{}; // if it has been settled
  bool isBefore = false;            // the access at `at` does not count
};

/// Without its name.
names::Place placeOf(const Cell &cell);

using Source = std::variant<Strand, Cell>;

struct Stage {
  Hop hop;
  std::optional<Moment> step{};
  std::vector<Source> inputs{};
  std::optional<size_t> base{};        // the input that a Computation adds the others to, if it gives an address
  std::optional<Position> lastWrite{}; // of the Cell that it explains
};

class Backtracker {
public:
  Backtracker(const Trace &trace, Memory &memory, std::function<void(uint64_t)> progress)
      : rewinder_(trace, std::move(progress)), memory_(memory) {}

  Rewinder &rewinder() { return rewinder_; }
  const Trace &trace() const { return rewinder_.trace(); }
  const SourceLocation &locate(const replay::Op &op) const;

  Stage explain(const Source &source);
  /// The same without looking for arguments that were passed as copies, for which pointers have to be followed.
  Stage explainPlainly(const Cell &cell);
  /// For a link of the kind Loaded.
  Cell cellOf(const Link &load);

private:
  // backtracker.cpp
  Stage explainStrand(Strand strand);
  Stage stageAt(HopKind kind, const Moment &step, const replay::Op &op);

  // backtracker_memory.cpp
  Stage explainCell(const Cell &cell);
  Stage explainWrite(const Cell &cell, const Moment &write);
  Stage askMemory(const Cell &asked);
  Stage explainPiece(const Cell &cell, const Piece &piece);
  std::optional<Stage> explainCopiedArgument(const Cell &cell, const Stage &plainly);

  Rewinder rewinder_;
  Memory &memory_;
};

/// The bytes that a Load, a Store or one tick of a range accesses.
struct Extent {
  uint64_t address = 0;
  uint64_t size = 0;
  bool isWrite = false;

  bool overlaps(uint64_t first, uint64_t count) const {
    return first - address < size || (size > 0 && address - first < count);
  }
};
/// Empty for any other step.
Extent extentOf(const Moment &step);

} // namespace memreel::query
