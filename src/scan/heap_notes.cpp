#include "scan/heap_notes.h"

#include <algorithm>

namespace memreel::scan {
namespace {

HeapChange changeOf(const format::HeapNote &note, const format::StreamDefinition &stream, uint64_t stamp,
                    const SourceLocation *caller) {
  return {{static_cast<HeapEventKind>(note.action()),
           {stream.id, note.tick},
           stream.process,
           note.address,
           note.size,
           caller},
          {stamp, stream.id, note.tick},
          note};
}

} // namespace

Notes HeapNoteFile::read(uint64_t chunk) const {
  const auto notes = std::make_shared<std::vector<format::HeapNote>>();
  try {
    contents_.file().readHeapNotes(chunk, *notes);
  } catch (const Error &error) {
    notes->clear();
    noteFailure(chunk, error);
  }
  for (format::HeapNote &note : users_.empty() ? std::span<format::HeapNote>() : std::span(*notes))
    if (const auto user = users_.find({note.stamp, note.tick, note.address}); user != users_.end())
      note.user = user->second;
  return notes;
}

void HeapNoteFile::noteFailure(uint64_t chunk, const Error &error) const {
  const std::lock_guard lock(mutex_);
  failures_.emplace(chunk, std::string("the heap events cannot all be read: ") + error.what());
  hasFailed_ = true;
}

std::vector<std::string> HeapNoteFile::failures() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> sentences;
  sentences.reserve(failures_.size());
  for (const auto &[chunk, sentence] : failures_)
    sentences.push_back(sentence);
  return sentences;
}

const SourceLocation *HeapNoteFile::callerOf(const format::HeapNote &note) const {
  try {
    return contents_.catalog().locate(note.function, note.point());
  } catch (const Error &error) {
    noteFailure(0, error);
    return nullptr;
  }
}

HeapChange HeapNoteFile::describe(const format::HeapNote &note, const format::StreamDefinition &stream,
                                  uint64_t stamp) const {
  return changeOf(note, stream, stamp, callerOf(note));
}

HeapNoteMerger::HeapNoteMerger(const HeapNoteFile &file) : file_(&file) {
  for (const auto &[id, stream] : file.contents().index().streams)
    if (Track track{.stream = &stream}; load(track))
      waiting_.push_back({track.stamp, &stream, track.nextChunk - 1});
  std::ranges::make_heap(waiting_, std::greater());
  takeTurn();
}

/// Returns false at the end of the stream.
bool HeapNoteMerger::load(Track &track) const {
  while (!track.notes || track.next == track.notes->size()) {
    if (track.nextChunk == track.stream->heapChunks.size())
      return false;
    track.notes = file_->read(track.stream->heapChunks[track.nextChunk++]);
    track.next = 0;
  }
  track.stamp = std::max(track.stamp, (*track.notes)[track.next].stamp);
  return true;
}

void HeapNoteMerger::takeTurn() {
  if (note_) {
    current_.next = note_ - current_.notes->data();
    if (load(current_)) {
      waiting_.push_back(std::move(current_));
      std::ranges::push_heap(waiting_, std::greater());
    }
  }
  for (note_ = nullptr; !note_ && !waiting_.empty(); waiting_.pop_back()) {
    std::ranges::pop_heap(waiting_, std::greater());
    current_ = std::move(waiting_.back());
    if (!load(current_))
      continue;
    stamp_ = current_.stamp;
    note_ = current_.notes->data() + current_.next;
    end_ = current_.notes->data() + current_.notes->size();
  }
}

HeapChange HeapNoteMerger::change() {
  const uint64_t key = format::callKey(note_->function, note_->point());
  auto &[knownKey, caller] = recentCallers_[(note_->function * 31 + note_->point()) % recentCallers_.size()];
  if (std::exchange(knownKey, key) != key)
    caller = file_->callerOf(*note_);
  return changeOf(*note_, stream(), stamp_, caller);
}

} // namespace memreel::scan
