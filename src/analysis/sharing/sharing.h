// Cache lines that move between threads.
//
// The order of a trace says little of how unsynchronised threads would interleave on cores of their own. So besides the
// transfers that happen in that order, this works out from who touches which bytes how many are possible.
#pragma once

#include "analysis/grouping.h"
#include "analysis/run.h"

namespace memreel::analysis {

struct SharingOptions {
  uint32_t lineBytes = 64; // a power of two from 16 to 64
  uint64_t least = 100;    // possible transfers, below which a pair is not listed
  /// Following a byte takes about two. Memory that is first touched once this is used up is not followed.
  uint64_t maxMemory = uint64_t{1} << 30;
};

/// A transfer is an access to a line that another thread wrote since this thread last touched it.
struct SharingCounts {
  uint64_t falseTransfers = 0; // possible ones, for bytes that the other thread does not write
  uint64_t trueTransfers = 0;  // possible ones, for bytes that it does
  uint64_t seenTransfers = 0;  // of either kind, in the order of the trace

  SharingCounts &operator+=(const SharingCounts &other);
};

/// One of the two uses of a line.
struct SharingSide {
  const SourceLocation *line = nullptr; // never null
  Group field;                          // by field
  const names::Declaration *object = nullptr;
  std::string name; // "totals[1]", "Queue.head in heap@queue.c:12", or an address; not yet made printable
  uint64_t address = 0;
  uint32_t size = 0;
  uint32_t thread = 0;
  uint64_t reads = 0;
  uint64_t writes = 0;
};

/// What would part two falsely shared uses.
struct SharingCure {
  enum class Kind : uint8_t {
    None,       // true sharing
    PadField,   // `padding` bytes before the field `subject`, with its struct aligned
    PadStruct,  // `padding` bytes at the end of the struct `subject`, whose instances are neighbours
    PadElement, // `padding` bytes after each element of the array `subject`
    Partition,  // the threads take elements of `subject` in turns, and should take whole lines
    AlignBlock, // two heap blocks
    AlignApart, // two variables, or unknown memory: `padding` bytes before `subject`
  };
  Kind kind = Kind::None;
  std::string subject;
  uint64_t padding = 0;
};

/// All cache lines that two lines of code share through the same two fields.
struct SharingPair {
  bool isFalse = false;
  uint64_t possibleTransfers = 0;
  uint64_t seenTransfers = 0;
  uint64_t cacheLines = 0;
  std::vector<uint32_t> threads;
  // Of the busiest cache line.
  uint32_t pid = 0;
  std::array<SharingSide, 2> sides; // by address
  SharingCure cure;
};

struct SharingResult {
  SharingOptions options;
  GroupBy by = GroupBy::Field;
  uint32_t threads = 0; // the most in one process
  SharingCounts total;
  uint64_t crowdedLines = 0; // shared lines with so many uses that the rarest were left out
  uint64_t unfollowed = 0;   // counted accesses that SharingOptions::maxMemory left out
  std::vector<Row<SharingCounts>> rows;
  std::vector<std::string> caveats;
  std::vector<SharingPair> pairs; // false sharing first, then the most possible transfers
};

/// It costs nothing in a process with one thread.
class Sharing : public Analysis {
public:
  explicit Sharing(Run &run, const SharingOptions &options = {});
  ~Sharing() override;

  Needs needs() const override { return {.objects = true}; }
  void see(const Batch &batch) override;
  void finish() override;

  SharingResult result(const Grouping &grouping) const;

private:
  class State;
  std::unique_ptr<State> state_;
};

} // namespace memreel::analysis
