#include "format/heap_codec.h"

#include "format/limits.h"

namespace memreel::format {
namespace {

// A place in the program tends to allocate the same size, equally long after the note before it, so those fields
// share a column and repeat together. Addresses are less regular, and would break the repeats.
struct Columns {
  std::vector<uint8_t> calls;
  std::vector<uint8_t> addresses;
};

Columns &scratchColumns() {
  thread_local Columns columns;
  return columns;
}

uint64_t foldSign(uint64_t difference) { return (difference << 1) ^ (0 - (difference >> 63)); }
uint64_t unfoldSign(uint64_t folded) { return (folded >> 1) ^ (0 - (folded & 1)); }

} // namespace

void encodeHeapNotes(std::vector<uint8_t> &body, std::span<const HeapNote> notes, Effort effort) {
  auto &[calls, addresses] = scratchColumns();
  calls.clear();
  addresses.clear();
  HeapNote previous{};
  for (HeapNote note : notes) {
    appendVarint(calls, note.function);
    appendVarint(calls, note.pointAndAction);
    appendVarint(calls, note.receiver);
    appendVarint(calls, note.user);
    appendVarint(calls, note.size);
    appendVarint(calls, note.tick - previous.tick);
    appendVarint(calls, note.stamp - previous.stamp);
    appendVarint(addresses, foldSign(note.address - previous.address));
    previous = note;
  }
  appendVarint(body, notes.size());
  appendSection(body, calls, effort);
  appendSection(body, addresses, effort);
}

[[gnu::flatten]] void decodeHeapNotes(std::span<const uint8_t> body, std::vector<HeapNote> &notes) {
  Columns &columns = scratchColumns();
  BodyReader reader(body);
  uint64_t count = reader.varintUpTo(kMaxChunkBytes / sizeof(HeapNote));
  readSection(reader, kMaxChunkBytes, columns.calls);
  readSection(reader, kMaxChunkBytes, columns.addresses);
  BodyReader calls(columns.calls);
  BodyReader addresses(columns.addresses);
  if (count > columns.addresses.size())
    throw BadChunk("it ends too soon");
  notes.resize(count);
  HeapNote note{};
  for (HeapNote &decoded : notes) {
    note.function = calls.varintUpTo(UINT32_MAX);
    note.pointAndAction = calls.varintUpTo(UINT32_MAX);
    note.receiver = calls.varint();
    note.user = calls.varint();
    note.size = calls.varint();
    note.tick += calls.varint();
    note.stamp += calls.varint();
    note.address += unfoldSign(addresses.varint());
    if (note.action() > HeapAction::PoolRelease)
      throw BadChunk("a heap note is of no known kind");
    decoded = note;
  }
}

} // namespace memreel::format
