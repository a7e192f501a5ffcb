#include "record/live_heap.h"

#include "format/heap_codec.h"

#include <algorithm>
#include <queue>
#include <unordered_map>

namespace memreel::record {
namespace {

using namespace format;

constexpr uint64_t kPageBytes = 4096; // the smallest in use

struct Note : HeapNote {
  uint32_t stream = 0;
  uint64_t order = 0;
  bool dropped = false;

  uint64_t pageEnd() const { return address + (size + kPageBytes - 1) / kPageBytes * kPageBytes; }
};

/// Takes one process's notes in order.
class Ledger {
public:
  explicit Ledger(const HeapHistory &history) : history_(history) {}

  void add(const Note &note) {
    switch (note.action()) {
    case HeapAction::Allocate:
      return allocate(blocks_, note);
    case HeapAction::Release:
      return release(blocks_, note);
    case HeapAction::PoolAllocate:
      return allocate(poolBlocks_, note);
    case HeapAction::PoolRelease:
      return release(poolBlocks_, note);
    case HeapAction::Map:
      unmap(note);
      mappings_[note.address] = note;
      return;
    case HeapAction::Unmap:
      if (!unmap(note))
        keep(note);
      return;
    }
  }

  NotesByStream finish() {
    for (const Blocks *blocks : {&blocks_, &poolBlocks_})
      for (const auto &[address, note] : *blocks)
        keep(note);
    for (const auto &[address, note] : mappings_)
      keep(note);
    std::ranges::sort(kept_, {}, [](const Note &note) { return std::pair(note.order, note.address); });
    NotesByStream notes;
    for (const Note &note : kept_)
      notes[note.stream].push_back(note);
    return notes;
  }

private:
  using Blocks = std::unordered_map<uint64_t, Note>;

  void keep(const Note &note) {
    if (note.dropped)
      kept_.push_back(note);
  }

  /// Whether nothing that stays in the trace can tell that the block ever was.
  bool cancels(const Note &start, const Note &end) const {
    auto fork = history_.forkStamps.lower_bound(start.stamp);
    return start.dropped && end.dropped && (fork == history_.forkStamps.end() || *fork > end.stamp);
  }

  void allocate(Blocks &blocks, const Note &note) {
    auto [block, isNew] = blocks.try_emplace(note.address, note);
    if (!isNew && !cancels(block->second, note))
      keep(block->second);
    block->second = note;
  }

  void release(Blocks &blocks, const Note &note) {
    auto block = blocks.find(note.address);
    if (block == blocks.end()) {
      if (history_.inheritsBlocks)
        keep(note);
      return;
    }
    if (!cancels(block->second, note)) {
      keep(block->second);
      keep(note);
    }
    blocks.erase(block);
  }

  /// Takes the note's pages out of the mappings. Returns whether that leaves no need for the note.
  bool unmap(const Note &note) {
    uint64_t cancelled = 0;
    bool needed = false;
    auto next = mappings_.upper_bound(note.address);
    if (next != mappings_.begin() && std::prev(next)->second.pageEnd() > note.address)
      --next;
    std::vector<Note> remains;
    while (next != mappings_.end() && next->first < note.pageEnd()) {
      Note mapping = next->second;
      next = mappings_.erase(next);
      if (cancels(mapping, note)) {
        cancelled += std::min(mapping.pageEnd(), note.pageEnd()) - std::max(mapping.address, note.address);
      } else {
        keep(mapping);
        mapping.dropped = false; // it stays whole, and so must whatever unmaps the rest of it
        needed = true;
      }
      if (mapping.address < note.address)
        remains.emplace_back(mapping).size = note.address - mapping.address;
      if (mapping.pageEnd() > note.pageEnd()) {
        Note &tail = remains.emplace_back(mapping);
        tail.address = note.pageEnd();
        tail.size = mapping.address + mapping.size - tail.address;
      }
    }
    for (const Note &part : remains)
      mappings_[part.address] = part;
    return !needed && (!history_.inheritsBlocks || cancelled == note.pageEnd() - note.address);
  }

  const HeapHistory &history_;
  Blocks blocks_;
  Blocks poolBlocks_;
  std::map<uint64_t, Note> mappings_;
  std::vector<Note> kept_;
};

/// Reads one stream's notes, a chunk at a time.
class NoteReader {
public:
  NoteReader(const ChunkFile &file, const StreamNotes &stream) : file_(file), stream_(stream) {}

  /// Moves to the next note, if there is one.
  bool advance() {
    for (++index_; index_ >= notes_.size(); index_ = 0) {
      if (chunksRead_ == stream_.chunks.size()) {
        notes_ = std::vector<HeapNote>();
        return false;
      }
      std::vector<uint8_t> body;
      file_.readChunk(stream_.chunks[chunksRead_++], body);
      decodeHeapNotes(body, notes_);
    }
    return true;
  }

  Note note(uint64_t order) const { return {notes_[index_], stream_.stream, order, isDropped()}; }
  uint64_t stamp() const { return notes_[index_].stamp; }
  bool isDropped() const { return !notes_.empty() && chunksRead_ <= stream_.droppedChunks; }

private:
  const ChunkFile &file_;
  const StreamNotes &stream_;
  std::vector<HeapNote> notes_;
  size_t chunksRead_ = 0;
  size_t index_ = 0;
};

} // namespace

NotesByStream notesThatStillMatter(const ChunkFile &file, const HeapHistory &history) {
  using Turn = std::pair<uint64_t, size_t>; // a stamp and a reader
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns;
  std::vector<NoteReader> readers;
  size_t readersWithDropped = 0;
  auto advance = [&](size_t reader) {
    if (readers[reader].advance())
      turns.emplace(readers[reader].stamp(), reader);
    readersWithDropped += readers[reader].isDropped();
  };
  for (const StreamNotes &stream : history.streams) {
    readers.emplace_back(file, stream);
    advance(readers.size() - 1);
  }

  // Notes that stay are read too, as far as they lie among dropped ones: they decide which release ends which block.
  Ledger ledger(history);
  for (uint64_t order = 0; readersWithDropped != 0; ++order) {
    size_t reader = turns.top().second;
    turns.pop();
    ledger.add(readers[reader].note(order));
    readersWithDropped -= readers[reader].isDropped();
    advance(reader);
  }
  return ledger.finish();
}

} // namespace memreel::record
