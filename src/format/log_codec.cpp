#include "format/log_codec.h"

#include "format/limits.h"
#include "format/log.h"
#include "format/payload_codec.h"
#include "format/symbol_bytes.h"

#include <array>

namespace memreel::format {
namespace {

// A step is a key less the tick of the key before it. A buffer has few different ones, so each gets a one-byte symbol.
// That compresses better than the steps themselves or their byte planes, and leaves a quarter as much to compress.
constexpr uint32_t kTickBits = kKeyTickMask << kKeyCodeBits;
constexpr unsigned kHashBits = 13;

using Steps = SymbolBytes<uint32_t>;

struct Columns {
  std::vector<uint8_t> symbols;
  std::vector<uint8_t> spelledOut;
  std::vector<uint32_t> steps;
};

Columns &scratchColumns() {
  thread_local Columns columns;
  return columns;
}

} // namespace

void encodeLog(std::vector<uint8_t> &body, uint64_t firstTick, std::span<const uint32_t> backwardKeys,
               std::span<const uint8_t> payload, Effort effort) {
  auto &[symbols, spelledOut, allSteps] = scratchColumns();
  allSteps.resize(backwardKeys.size());
  symbols.resize(backwardKeys.size());
  spelledOut.clear();
  Steps steps;
  std::array<uint8_t, 1U << kHashBits> symbolByHash{};
  uint32_t previous = eventKey(firstTick, EventCode{});
  const uint32_t *next = backwardKeys.data() + backwardKeys.size();
  uint32_t *nextStep = allSteps.data();
  for (uint8_t &symbol : symbols) {
    uint32_t key = *--next;
    uint32_t step = *nextStep++ = key - previous;
    previous = key & kTickBits;
    uint8_t &guess = symbolByHash[step * 0x9e3779b1U >> (32 - kHashBits)];
    if (steps.known[guess] == step && guess < steps.count) [[likely]] {
      symbol = guess;
      continue;
    }
    symbol = kSpelledOut;
    appendVarint(spelledOut, step);
    if (steps.add(step))
      guess = steps.count - 1;
  }
  appendSection(body, symbols, effort);
  appendSection(body, spelledOut, effort);
  encodePayload(body, allSteps, payload, effort);
}

void decodeLog(std::span<const uint8_t> body, uint64_t firstTick, std::vector<uint32_t> &keys,
               std::vector<uint8_t> &payload) {
  Columns &columns = scratchColumns();
  BodyReader reader(body);
  readSection(reader, kMaxChunkBytes / sizeof(uint32_t), columns.symbols);
  readSection(reader, kMaxChunkBytes, columns.spelledOut);

  keys.resize(columns.symbols.size());
  BodyReader spelledOut(columns.spelledOut);
  Steps steps;
  uint32_t *key = keys.data();
  for (uint8_t symbol : columns.symbols) {
    uint32_t step = 0;
    if (symbol < steps.count) [[likely]] {
      step = steps.known[symbol];
    } else if (symbol == kSpelledOut) {
      step = spelledOut.varintUpTo(UINT32_MAX);
      steps.add(step);
    } else {
      throw BadChunk("a key has no meaning yet");
    }
    *key++ = step;
  }
  decodePayload(reader, keys, kMaxChunkBytes - keys.size() * sizeof(uint32_t), payload);
  uint32_t previous = eventKey(firstTick, EventCode{});
  for (uint32_t &step : keys) {
    step += previous;
    previous = step & kTickBits;
  }
}

} // namespace memreel::format
