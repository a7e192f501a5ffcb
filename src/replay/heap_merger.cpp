#include "replay/heap_merger.h"

#include <utility>

namespace memreel::replay {

HeapMerger::HeapMerger(const Trace::Contents &contents) : contents_(contents) {
  for (const auto &[id, stream] : contents.index().streams)
    if (NoteReader reader{&stream, stream.heapChunks}; const format::HeapNote *first = nextNote(reader))
      turns_.emplace(first->stamp, id);
  advance();
}

const format::HeapNote *HeapMerger::nextNote(NoteReader &reader) const {
  while (reader.next == reader.notes.size() && !reader.chunksLeft.empty()) {
    contents_.file().readHeapNotes(reader.chunksLeft.front(), reader.notes);
    reader.chunksLeft = reader.chunksLeft.subspan(1);
    reader.next = 0;
  }
  return reader.next < reader.notes.size() ? &reader.notes[reader.next] : nullptr;
}

HeapMerger::NoteReader *HeapMerger::takeTurn() {
  if (turns_.empty())
    return nullptr;
  uint32_t id = 0;
  std::tie(stamp_, id) = turns_.top();
  turns_.pop();
  const StreamEntry &stream = contents_.index().streams.at(id);
  return &readers_.try_emplace(id, NoteReader{&stream, stream.heapChunks}).first->second;
}

void HeapMerger::advance() {
  NoteReader *reader = std::exchange(reader_, nullptr);
  if (reader)
    ++reader->next;
  else
    reader = takeTurn();
  for (; reader; reader = takeTurn()) {
    const format::HeapNote *note = nextNote(*reader);
    if (note && note->stamp <= stamp_) {
      describe(*reader, *note);
      reader_ = reader;
      return;
    }
    const uint32_t id = reader->stream->definition.id;
    if (note)
      turns_.emplace(note->stamp, id);
    else
      readers_.erase(id);
  }
}

void HeapMerger::describe(const NoteReader &reader, const format::HeapNote &note) {
  if (note.action() > format::HeapAction::PoolRelease)
    throwMalformed("a heap event of an unknown kind");
  const uint64_t key = uint64_t{note.function} << 32 | note.point();
  auto &caller = recentCallers_[(note.function * 31 + note.point()) % recentCallers_.size()];
  if (caller.first != key) {
    auto known = callers_.find(key);
    if (known == callers_.end())
      known = callers_.emplace(key, contents_.catalog().locate(note.function, note.point())).first;
    caller = *known;
  }
  const format::StreamDefinition &stream = reader.stream->definition;
  event_ = {static_cast<HeapEventKind>(note.action()),
            {stream.id, note.tick},
            stream.process,
            note.address,
            note.size,
            caller.second};
}

} // namespace memreel::replay
