// What an analysis is: something that sees every access of a trace, in order, in batches. See replay.h to run some.
//
//   void Writes::see(const Batch &batch) {
//     byContext_.resize(batch.contextCount);
//     for (const Touch &touch : batch.touches)
//       byContext_[touch.context] += touch.counted && touch.write;
//   }
#pragma once

#include "analysis/contexts.h"

namespace memreel::analysis {

/// Each of these slows the replay, so it is done only if some analysis asks.
struct Needs {
  bool objects = false; // Context::declaration and Context::member, Batch::placements, and heap changes
  bool stacks = false;  // Context::path
  bool values = false;  // Batch::values
  bool ticks = false;   // Batch::ticks
  bool history = false; // the accesses before `--from`, which are not counted

  Needs operator|(const Needs &other) const {
    return {objects || other.objects, stacks || other.stacks, values || other.values, ticks || other.ticks,
            history || other.history};
  }
};

/// One access. Its size is never zero, and its last address does not wrap.
struct Touch {
  uint64_t address;
  uint32_t context;
  uint16_t size;
  bool write;
  /// It passes the filters. One that does not still changes an analysis's state, but adds to none of its counts.
  bool counted;
};

/// Where the first byte of an access lies.
struct Placement {
  uint64_t objectAddress;   // with the process, this tells live objects apart; zero if there is none
  const names::Type *outer; // the struct that the object is, or is an array of; null if there is none
  uint32_t outerOffset;     // within that instance of it
  uint32_t recordOffset;    // within the instance of Context::member's record, if there is one
};

/// Accesses of one stream with nothing in between. Not empty, but short where threads take turns or the heap changes.
struct Batch {
  std::span<const Touch> touches;
  // With an entry for each touch, if they were asked for.
  const Placement *placements = nullptr;
  const uint64_t *values = nullptr; // up to 8 bytes, the value with zeros above it; else an offset in `wideValues`
  const uint64_t *ticks = nullptr;
  const uint8_t *wideValues = nullptr;

  const Contexts *contexts = nullptr;
  uint32_t contextCount = 0; // above every id so far; it never falls
  uint32_t process = 0;
  uint32_t pid = 0;
  uint32_t thread = 0;
  Position start;       // of the first touch
  uint64_t index = 0;   // how many touches came before, counted or not
  bool inWindow = true; // false before `--from` and during the warm-up
  bool uncertain = false;

  std::span<const uint8_t> value(size_t i) const {
    const size_t size = touches[i].size;
    return {size <= sizeof *values ? reinterpret_cast<const uint8_t *>(values + i) : wideValues + values[i], size};
  }
};

/// An allocation or release. All of them come, from the start of the trace up to `--to`.
struct HeapChange {
  HeapEvent event;
  std::optional<names::Object> object; // none for the release of an unknown block
  uint64_t index = 0;                  // how many touches came before
  bool inWindow = true;
};

/// Its calls come in the trace's order and one at a time, but from any thread.
class Analysis {
public:
  virtual ~Analysis() = default;

  virtual Needs needs() const = 0;
  virtual void see(const Batch &batch) = 0;
  virtual void seeHeap(const HeapChange &) {}
  /// Accesses are missing here, since an epoch did not replay.
  virtual void seeGap() {}
  /// After the last of them.
  virtual void finish() {}
};

/// An address that differs between processes. It keeps the low 48 bits, which are all that Linux hands out unasked.
inline uint64_t globalAddress(uint32_t process, uint64_t address) {
  return (address & ((uint64_t{1} << 48) - 1)) | uint64_t{process & 0x7fff} << 48;
}

} // namespace memreel::analysis
