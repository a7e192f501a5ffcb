// Merges the streams' heap notes by their stamps.
#pragma once

#include "replay/contents.h"

#include <queue>

namespace memreel::replay {

class HeapMerger {
public:
  explicit HeapMerger(const Trace::Contents &contents);

  /// The next event, or null at the end.
  const HeapEvent *peek() const { return reader_ ? &event_ : nullptr; }
  /// That of the next event.
  const format::HeapNote &note() const { return reader_->notes[reader_->next]; }
  uint64_t stamp() const { return stamp_; }
  /// Throws Error if the notes are damaged, and is then at its end.
  void advance();

private:
  /// Holds a chunk only while its stream is in the running.
  struct NoteReader {
    const StreamEntry *stream = nullptr;
    std::span<const uint64_t> chunksLeft;
    std::vector<format::HeapNote> notes{};
    size_t next = 0;
  };
  using Turn = std::pair<uint64_t, uint32_t>; // a stamp and its stream

  const format::HeapNote *nextNote(NoteReader &reader) const;
  NoteReader *takeTurn();
  void describe(const NoteReader &reader, const format::HeapNote &note);

  const Trace::Contents &contents_;
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns_;
  std::unordered_map<uint32_t, NoteReader> readers_;
  std::unordered_map<uint64_t, const SourceLocation *> callers_;
  std::array<std::pair<uint64_t, const SourceLocation *>, 256> recentCallers_{};
  NoteReader *reader_ = nullptr;
  uint64_t stamp_ = 0;
  HeapEvent event_;
};

} // namespace memreel::replay
