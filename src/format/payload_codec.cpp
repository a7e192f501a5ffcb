#include "format/payload_codec.h"

#include "format/log.h"

#include <array>
#include <bit>
#include <utility>

namespace memreel::format {
namespace {

constexpr size_t kWord = sizeof(uint64_t);

struct Columns {
  std::vector<uint8_t> rest;
  std::vector<uint8_t> lengths; // of each distance, in bytes
  std::vector<uint8_t> distances;
};

Columns &scratchColumns() {
  thread_local Columns columns;
  return columns;
}

/// The last words of events like a given one. The ticks since the event before tell one returning call from another.
class History {
public:
  uint64_t *of(uint32_t step) {
    const uint32_t likeness = codeOf(step) == EventCode::Return ? step : step & 0xff;
    return words_[likeness * 0x9e3779b1U >> 26].data();
  }

private:
  std::array<std::array<uint64_t, kMaxShortWords>, 64> words_{};
};

template <class Value>
Value valueAt(const uint8_t *bytes) {
  Value value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

/// The payload of an event that is not short, which starts at `at`. May give more than there is.
size_t bytesOfOther(uint32_t step, std::span<const uint8_t> bytes, size_t at) {
  const EventCode code = codeOf(step);
  if (code < EventCode::MissAt)
    return size_t{1} << static_cast<unsigned>(code);
  const uint32_t header = at + 4 <= bytes.size() ? valueAt<uint32_t>(bytes.data() + at) : 0;
  return size_t{4} + (code == EventCode::MissAt ? header >> 16 : header);
}

/// Runs between short events are mostly tiny. Both sides have room to spare.
void copyRun(uint8_t *to, const uint8_t *from, size_t bytes, size_t readable) {
  if (bytes <= 16 && readable >= 16)
    std::memcpy(to, from, 16);
  else if (bytes > 0)
    std::memcpy(to, from, bytes);
}

} // namespace

void encodePayload(std::vector<uint8_t> &body, std::span<const uint32_t> steps, std::span<const uint8_t> payload,
                   Effort effort) {
  Columns &columns = scratchColumns();
  for (std::vector<uint8_t> *column : {&columns.rest, &columns.lengths, &columns.distances})
    column->resize(std::max(column->size(), payload.size() + 16));
  uint8_t *rest = columns.rest.data();
  uint8_t *length = columns.lengths.data();
  uint8_t *distance = columns.distances.data();
  History history;
  size_t copied = 0;
  size_t at = 0;
  for (const uint32_t step : steps) {
    if (!isShort(step)) {
      at += bytesOfOther(step, payload, at);
      continue;
    }
    if (at + shortWordsOf(step) * kWord > payload.size())
      break;
    copyRun(rest, payload.data() + copied, at - copied, payload.size() - copied);
    rest += at - copied;
    uint64_t *last = history.of(step);
    for (uint32_t i = 0; i < shortWordsOf(step); ++i, at += kWord) {
      const auto word = valueAt<uint64_t>(payload.data() + at);
      const auto signedDistance = static_cast<int64_t>(word - std::exchange(last[i], word));
      const uint64_t zigzag = static_cast<uint64_t>(signedDistance) << 1 ^ static_cast<uint64_t>(signedDistance >> 63);
      std::memcpy(distance, &zigzag, kWord);
      distance += *length++ = (std::bit_width(zigzag) + 7) / 8;
    }
    copied = at;
  }
  if (copied > 0) {
    copyRun(rest, payload.data() + copied, payload.size() - copied, 0);
    payload = {columns.rest.data(), rest + (payload.size() - copied)};
  }
  appendSection(body, payload, effort);
  appendSection(body, {columns.lengths.data(), length}, effort);
  appendSection(body, {columns.distances.data(), distance}, effort);
}

void decodePayload(BodyReader &body, std::span<const uint32_t> steps, uint64_t limit, std::vector<uint8_t> &payload) {
  auto &[rest, lengths, distances] = scratchColumns();
  readSection(body, limit, rest);
  readSection(body, (limit - rest.size()) / kWord, lengths);
  readSection(body, lengths.size() * kWord, distances);
  if (lengths.empty())
    return payload.swap(rest);

  const size_t total = rest.size() + lengths.size() * kWord;
  payload.resize(total + 16);
  distances.resize(distances.size() + kWord);
  uint8_t *out = payload.data();
  History history;
  size_t copied = 0;
  size_t at = 0;
  size_t words = 0;
  size_t distanceAt = 0;
  for (const uint32_t step : steps) {
    if (!isShort(step)) {
      at += bytesOfOther(step, rest, at);
      continue;
    }
    if (at > rest.size() || words + shortWordsOf(step) > lengths.size())
      break;
    copyRun(out, rest.data() + copied, at - copied, rest.size() - copied);
    out += at - std::exchange(copied, at);
    uint64_t *last = history.of(step);
    for (uint32_t i = 0; i < shortWordsOf(step); ++i, out += kWord) {
      const size_t length = lengths[words++];
      if (length > kWord || distanceAt + length + kWord > distances.size())
        throw BadChunk("a word is cut off");
      const uint64_t zigzag =
          valueAt<uint64_t>(distances.data() + distanceAt) & ~(~uint64_t{0} << 4 * length << 4 * length);
      distanceAt += length;
      last[i] += zigzag >> 1 ^ (0 - (zigzag & 1));
      std::memcpy(out, &last[i], kWord);
    }
  }
  if (words != lengths.size())
    throw BadChunk("it has words for no event");
  copyRun(out, rest.data() + copied, rest.size() - copied, 0);
  payload.resize(total);
}

} // namespace memreel::format
