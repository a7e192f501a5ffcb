#include "format/payload_codec.h"

#include "format/log.h"

#include <array>
#include <bit>
#include <utility>

namespace memreel::format {
namespace {

constexpr size_t kWord = sizeof(uint64_t);
constexpr size_t kShortRun = 16;
constexpr std::array<uint64_t, kWord + 1> kLowBytes = [] {
  std::array<uint64_t, kWord + 1> masks{};
  for (size_t bytes = 1; bytes <= kWord; ++bytes)
    masks[bytes] = masks[bytes - 1] << 8 | 0xff;
  return masks;
}();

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
  if (bytes <= kShortRun && readable >= kShortRun)
    std::memcpy(to, from, kShortRun);
  else if (bytes > 0)
    std::memcpy(to, from, bytes);
}

void checkLengths(std::span<const uint8_t> lengths, size_t distanceBytes) {
  uint32_t sum = 0; // a section is too short to overflow it
  uint8_t longest = 0;
  for (const uint8_t length : lengths) {
    sum += length;
    longest = std::max(longest, length);
  }
  if (longest > kWord || sum > distanceBytes)
    throw BadChunk("a word is cut off");
}

} // namespace

void encodePayload(std::vector<uint8_t> &body, std::span<const uint32_t> steps, std::span<const uint8_t> payload,
                   Effort effort) {
  Columns &columns = scratchColumns();
  for (std::vector<uint8_t> *column : {&columns.rest, &columns.lengths, &columns.distances})
    column->resize(std::max(column->size(), payload.size() + kShortRun));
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
  Columns &columns = scratchColumns();
  readSection(body, limit, columns.rest);
  readSection(body, (limit - columns.rest.size()) / kWord, columns.lengths);
  readSection(body, columns.lengths.size() * kWord, columns.distances);
  if (columns.lengths.empty())
    return payload.swap(columns.rest);
  checkLengths(columns.lengths, columns.distances.size());

  const size_t restBytes = columns.rest.size();
  const size_t total = restBytes + columns.lengths.size() * kWord;
  payload.resize(total + kShortRun);
  columns.rest.resize(restBytes + kShortRun);
  columns.distances.resize(columns.distances.size() + kWord);
  // Plain pointers, since any store of a byte might change a vector as far as the compiler knows.
  const std::span<const uint8_t> rest(columns.rest.data(), restBytes);
  const uint8_t *length = columns.lengths.data();
  const uint8_t *const lengthsEnd = length + columns.lengths.size();
  const uint8_t *distance = columns.distances.data();
  uint8_t *out = payload.data();
  History history;
  size_t copied = 0;
  size_t at = 0;
  for (const uint32_t step : steps) {
    if (!isShort(step)) {
      at += bytesOfOther(step, rest, at);
      continue;
    }
    if (at > restBytes || shortWordsOf(step) > lengthsEnd - length)
      break;
    copyRun(out, rest.data() + copied, at - copied, kShortRun);
    out += at - std::exchange(copied, at);
    uint64_t *last = history.of(step);
    for (const uint8_t *end = length + shortWordsOf(step); length != end; out += kWord) {
      const uint64_t zigzag = valueAt<uint64_t>(distance) & kLowBytes[*length];
      distance += *length++;
      const uint64_t word = *last++ += zigzag >> 1 ^ (0 - (zigzag & 1));
      std::memcpy(out, &word, kWord);
    }
  }
  if (length != lengthsEnd)
    throw BadChunk("it has words for no event");
  copyRun(out, rest.data() + copied, restBytes - copied, 0);
  payload.resize(total);
}

} // namespace memreel::format
