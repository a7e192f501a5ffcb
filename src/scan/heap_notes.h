// Reads the heap notes of all streams, in the order of their stamps.
#pragma once

#include "replay/contents.h"
#include "scan/instant.h"

#include <queue>

namespace memreel::scan {

using Notes = std::shared_ptr<const std::vector<format::HeapNote>>;

/// An allocation or release, with all that its note says.
struct HeapChange {
  HeapEvent event;
  Instant instant; // it happened just before this
  format::HeapNote note;
  /// No note says that this block was released: the memory around it was, or another block took its place.
  bool isImplied = false;

  bool allocates() const { return note.allocates(); }
  /// It is one of the two halves of a `realloc`, which are adjacent in their stream.
  bool isResize() const { return note.isResize() && !isImplied; }
};

/// Whether something that was noted at an instant has happened by `now`.
inline bool hasHappened(Instant noted, Instant now) {
  return noted.stream == now.stream ? noted.tick <= now.tick : noted < now;
}

/// Decodes chunks of notes. Any thread may use it.
class HeapNoteFile {
public:
  explicit HeapNoteFile(const Trace::Contents &contents) : contents_(contents) {}

  const Trace::Contents &contents() const { return contents_; }
  /// Gives allocations another HeapNote::user as they are read. Call it before any other use.
  using Users = std::map<std::array<uint64_t, 3>, uint64_t>; // by a note's stamp, tick and address
  void replaceUsers(Users users) { users_ = std::move(users); }
  /// A damaged chunk has no notes, and is named in `failures`.
  Notes read(uint64_t chunk) const;
  std::vector<std::string> failures() const;
  bool hasFailed() const { return hasFailed_; }
  /// `stamp` is the highest of the stream's notes so far.
  HeapChange describe(const format::HeapNote &note, const format::StreamDefinition &stream, uint64_t stamp) const;
  /// The call that made the note, or null.
  const SourceLocation *callerOf(const format::HeapNote &note) const;

private:
  void noteFailure(uint64_t chunk, const Error &error) const;

  const Trace::Contents &contents_;
  Users users_;
  mutable std::mutex mutex_;
  mutable std::map<uint64_t, std::string> failures_; // by chunk
  mutable std::atomic<bool> hasFailed_ = false;
};

/// A place in the merged notes. A copy goes on by itself.
class HeapNoteMerger {
public:
  explicit HeapNoteMerger(const HeapNoteFile &file);

  /// The next one, or null at the end.
  const format::HeapNote *note() const { return note_; }
  const format::StreamDefinition &stream() const { return current_.stream->definition; }
  Instant instant() const { return {stamp_, stream().id, note_->tick}; }
  HeapChange change();
  void advance() {
    ++note_;
    if (note_ == end_ || note_->stamp > stamp_)
      takeTurn();
  }

private:
  /// A stream's place. It holds a chunk only once the stream has had a turn.
  struct Track {
    uint64_t stamp = 0; // of its next note
    const replay::StreamEntry *stream = nullptr;
    size_t nextChunk = 0;
    Notes notes{};
    size_t next = 0;

    bool operator>(const Track &other) const {
      return std::tie(stamp, stream->definition.id) > std::tie(other.stamp, other.stream->definition.id);
    }
  };

  bool load(Track &track) const;
  void takeTurn();

  const HeapNoteFile *file_;
  std::vector<Track> waiting_; // a heap, with the lowest stamp first
  Track current_;
  const format::HeapNote *note_ = nullptr;
  const format::HeapNote *end_ = nullptr;
  uint64_t stamp_ = 0;
  std::array<std::pair<uint64_t, const SourceLocation *>, 256> recentCallers_{}; // by format::callKey
};

} // namespace memreel::scan
