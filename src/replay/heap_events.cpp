// Merges the streams' heap notes by their stamps.
#include "replay/contents.h"

#include <queue>

namespace memreel {
namespace {

/// Holds a chunk only while its stream is in the running.
class NoteReader {
public:
  NoteReader(const replay::TraceFile &file, const replay::StreamEntry &stream)
      : file_(file), stream_(stream), chunksLeft_(stream.heapChunks) {}

  const format::StreamDefinition &stream() const { return stream_.definition; }

  /// Null at the end.
  const format::HeapNote *peek() {
    while (next_ == notes_.size() && !chunksLeft_.empty()) {
      file_.readHeapNotes(chunksLeft_.front(), notes_);
      chunksLeft_ = chunksLeft_.subspan(1);
      next_ = 0;
    }
    return next_ < notes_.size() ? &notes_[next_] : nullptr;
  }
  void advance() { ++next_; }

private:
  const replay::TraceFile &file_;
  const replay::StreamEntry &stream_;
  std::span<const uint64_t> chunksLeft_;
  std::vector<format::HeapNote> notes_;
  size_t next_ = 0;
};

} // namespace

void Trace::forEachHeapEvent(const std::function<void(const HeapEvent &)> &visit) const {
  const replay::TraceFile &file = contents_->file();
  using Turn = std::pair<uint64_t, uint32_t>; // a stamp and its stream
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns;
  for (const auto &[id, stream] : file.index().streams)
    if (NoteReader reader(file, stream); const format::HeapNote *first = reader.peek())
      turns.emplace(first->stamp, id);

  std::unordered_map<uint32_t, NoteReader> readers;
  std::unordered_map<uint64_t, const SourceLocation *> callers;
  while (!turns.empty()) {
    const auto [stamp, id] = turns.top();
    turns.pop();
    NoteReader &reader = readers.try_emplace(id, file, file.index().streams.at(id)).first->second;
    const format::HeapNote *note = reader.peek();
    for (; note && note->stamp <= stamp; reader.advance(), note = reader.peek()) {
      if (note->action() > format::HeapAction::PoolRelease)
        replay::throwMalformed("a heap event of an unknown kind");
      const auto [caller, isNew] = callers.try_emplace(uint64_t{note->function} << 32 | note->point());
      if (isNew)
        caller->second = contents_->catalog().locate(note->function, note->point());
      visit({static_cast<HeapEventKind>(note->action()),
             {id, note->tick},
             reader.stream().process,
             note->address,
             note->size,
             caller->second});
    }
    if (note)
      turns.emplace(note->stamp, id);
    else
      readers.erase(id);
  }
}

} // namespace memreel
