#include "format/heap_codec.h"

#include "format/limits.h"
#include "format/symbol_bytes.h"
#include "support/hash.h"

#include <array>

namespace memreel::format {
namespace {

using support::putLeb128;

constexpr size_t kMaxNoteBytes = 1 + 7 * support::kMaxLeb128Bytes;

/// The fields of a note that tell which call it is from. A chunk has few different ones, so each gets a symbol.
struct Call {
  uint32_t function = 0;
  uint32_t pointAndAction = 0;
  uint64_t receiver = 0;
  uint64_t user = 0;

  bool operator==(const Call &) const = default;
  uint32_t hash() const {
    return support::hashToBits((uint64_t{function} << 32 | pointAndAction) + 3 * receiver + 5 * user, kHashBits);
  }
  static constexpr unsigned kHashBits = 12;
};

Call readCall(BodyReader &column) {
  const Call call{static_cast<uint32_t>(column.varintUpTo(UINT32_MAX)),
                  static_cast<uint32_t>(column.varintUpTo(UINT32_MAX)), column.varint(), column.varint()};
  if (HeapNote{0, 0, 0, 0, call.function, call.pointAndAction}.action() > HeapAction::PoolRelease)
    throw BadChunk("a heap note is of no known kind");
  return call;
}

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
  calls.resize(std::max(calls.size(), notes.size() * kMaxNoteBytes));
  addresses.resize(std::max(addresses.size(), notes.size() * support::kMaxLeb128Bytes));
  uint8_t *out = calls.data();
  uint8_t *address = addresses.data();
  SymbolBytes<Call> symbols;
  std::array<uint8_t, 1U << Call::kHashBits> symbolByHash{};
  HeapNote previous{};
  for (const HeapNote note : notes) {
    const Call call{note.function, note.pointAndAction, note.receiver, note.user};
    uint8_t &guess = symbolByHash[call.hash()];
    if (guess < symbols.count && symbols.known[guess] == call) [[likely]] {
      *out++ = guess;
    } else {
      *out++ = kSpelledOut;
      out =
          putLeb128(putLeb128(putLeb128(putLeb128(out, call.function), call.pointAndAction), call.receiver), call.user);
      if (symbols.add(call))
        guess = symbols.count - 1;
    }
    out = putLeb128(putLeb128(putLeb128(out, note.size), note.tick - previous.tick), note.stamp - previous.stamp);
    address = putLeb128(address, foldSign(note.address - previous.address));
    previous = note;
  }
  body.push_back(0);
  appendVarint(body, notes.size());
  appendSection(body, {calls.data(), out}, effort);
  appendSection(body, {addresses.data(), address}, effort);
}

[[gnu::flatten]] void decodeHeapNotes(std::span<const uint8_t> body, std::vector<HeapNote> &notes) {
  Columns &columns = scratchColumns();
  BodyReader reader(body);
  const bool hasSymbols = !body.empty() && body.front() == 0; // format 1 starts with the count, which is never zero
  reader.take(hasSymbols ? 1 : 0);
  uint64_t count = reader.varintUpTo(kMaxChunkBytes / sizeof(HeapNote));
  readSection(reader, kMaxChunkBytes, columns.calls);
  readSection(reader, kMaxChunkBytes, columns.addresses);
  BodyReader calls(columns.calls);
  BodyReader addresses(columns.addresses);
  if (count > columns.addresses.size())
    throw BadChunk("it ends too soon");
  notes.resize(count);
  SymbolBytes<Call> symbols;
  HeapNote note{};
  for (HeapNote &decoded : notes) {
    const uint8_t symbol = hasSymbols ? calls.fixed<uint8_t>() : kSpelledOut;
    if (symbol >= symbols.count && symbol != kSpelledOut)
      throw BadChunk("a heap note's call has no meaning yet");
    const Call call = symbol == kSpelledOut ? readCall(calls) : symbols.known[symbol];
    if (symbol == kSpelledOut)
      symbols.add(call);
    note.function = call.function;
    note.pointAndAction = call.pointAndAction;
    note.receiver = call.receiver;
    note.user = call.user;
    note.size = calls.varint();
    note.tick += calls.varint();
    note.stamp += calls.varint();
    note.address += unfoldSign(addresses.varint());
    decoded = note;
  }
}

} // namespace memreel::format
