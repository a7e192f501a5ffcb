// The name that its users still have for what has moved to scan/heap_notes.h.
#pragma once

#include "scan/heap_notes.h"

namespace memreel::replay {

class HeapMerger {
public:
  explicit HeapMerger(const Trace::Contents &contents) : file_(contents), notes_(file_) {}

  const HeapEvent *peek() { return notes_.note() ? &(event_ = notes_.change().event) : nullptr; }
  const format::HeapNote &note() const { return *notes_.note(); }
  uint64_t stamp() const { return notes_.instant().stamp; }
  void advance() { notes_.advance(); }

private:
  scan::HeapNoteFile file_;
  scan::HeapNoteMerger notes_;
  HeapEvent event_;
};

} // namespace memreel::replay
