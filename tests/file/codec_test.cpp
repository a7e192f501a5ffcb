#include "format/heap_codec.h"
#include "format/log_codec.h"

#include <algorithm>
#include <gtest/gtest.h>
#include <random>
#include <rapidcheck.h>

namespace memreel::format {
namespace {

constexpr std::array kEfforts = {Effort::Least, Effort::Low, Effort::Normal};

bool logSurvives(uint64_t firstTick, const std::vector<uint32_t> &keys, const std::vector<uint8_t> &payload) {
  return std::ranges::all_of(kEfforts, [&](Effort effort) {
    std::vector<uint8_t> body;
    encodeLog(body, firstTick, std::vector(keys.rbegin(), keys.rend()), payload, effort);
    std::vector<uint32_t> keysBack = {7};
    std::vector<uint8_t> payloadBack = {7};
    decodeLog(body, firstTick, keysBack, payloadBack);
    return keysBack == keys && payloadBack == payload;
  });
}

TEST(LogCodec, GivesBackAnyKeysAndPayload) {
  EXPECT_TRUE(rc::check([](uint64_t firstTick, const std::vector<uint32_t> &keys, const std::vector<uint8_t> &payload) {
    RC_ASSERT(logSurvives(firstTick, keys, payload));
  }));
}

TEST(LogCodec, GivesBackLongLogsOfEveryDensity) {
  std::mt19937_64 random(1);
  for (unsigned stepBits = 0; stepBits <= 24; ++stepBits) {
    uint64_t firstTick = random();
    uint64_t tick = firstTick;
    std::vector<uint32_t> keys(5000);
    std::vector<uint8_t> payload;
    for (uint32_t &key : keys) {
      tick += random() % (1U << stepBits);
      auto code = static_cast<uint8_t>(stepBits % 2 ? 3 : random() % 256);
      key = eventKey(tick, static_cast<EventCode>(code));
      for (unsigned i = 0; i < 1U << (code % 6); ++i)
        payload.push_back(random() % (stepBits + 1));
    }
    EXPECT_TRUE(logSurvives(firstTick, keys, payload)) << stepBits;
  }
}

TEST(LogCodec, MakesLittleOfResultsThatRiseAmongMisses) {
  constexpr auto kReturnOfOneWord = static_cast<EventCode>(shortCodeByte(EventCode::Return, 1));
  std::vector<uint32_t> keys;
  std::vector<uint8_t> payload;
  for (uint64_t call = 0; call < 10000; ++call) {
    keys.push_back(eventKey(5 * call, EventCode::Miss2));
    appendBytes(payload, bytesOf(uint16_t{7}));
    keys.push_back(eventKey(5 * call + 2, kReturnOfOneWord));
    appendBytes(payload, bytesOf(0x55d0c0a01040 + 48 * call));
  }
  EXPECT_TRUE(logSurvives(0, keys, payload));
  std::vector<uint8_t> body;
  encodeLog(body, 0, std::vector(keys.rbegin(), keys.rend()), payload, Effort::Normal);
  EXPECT_LT(body.size(), 300U);
}

TEST(LogCodec, MakesLittleOfALoop) {
  std::vector<uint32_t> keys(30000);
  for (size_t i = 0; i < keys.size(); ++i)
    keys[i] = eventKey(3 * (keys.size() - i), EventCode::Miss4);
  std::vector<uint8_t> body;
  encodeLog(body, 0, keys, std::vector<uint8_t>(4 * keys.size(), 42), Effort::Normal);
  EXPECT_LT(body.size(), 200U);
}

TEST(HeapCodec, GivesBackAnyNotes) {
  EXPECT_TRUE(rc::check([](const std::vector<std::array<uint64_t, 5>> &fields) {
    std::vector<HeapNote> notes;
    notes.reserve(fields.size());
    for (const auto &[tick, stamp, address, size, call] : fields)
      notes.push_back(
          {tick, stamp, address, size, static_cast<uint32_t>(call >> 32), static_cast<uint32_t>(call << 8 | call % 6)});
    // More calls than there are symbols, each several times.
    for (uint32_t index = 0; !fields.empty() && index < 1000; ++index)
      notes.push_back({index, 0, index, 8, index % 300, 0, index % 2, index % 3});
    std::vector<uint8_t> body;
    encodeHeapNotes(body, notes, Effort::Normal);
    std::vector<HeapNote> back(1);
    decodeHeapNotes(body, back);
    RC_ASSERT(std::ranges::equal(std::as_bytes(std::span(back)), std::as_bytes(std::span(notes))));
  }));
}

TEST(Section, RefusesWhatWouldExpandPastItsLimit) {
  for (Effort effort : kEfforts) {
    std::vector<uint8_t> body;
    appendSection(body, std::vector<uint8_t>(1001), effort);
    BodyReader reader(body);
    std::vector<uint8_t> bytes;
    EXPECT_THROW(readSection(reader, 1000, bytes), BadChunk);
    EXPECT_EQ(bytes.capacity(), 0U);
  }
}

TEST(Section, RefusesAHugeSizeBeforeAllocatingIt) {
  std::vector<uint8_t> body = {2};
  appendVarint(body, 500U << 20);
  appendVarint(body, 4);
  appendBytes(body, bytesOf(uint32_t{0}));
  BodyReader reader(body);
  std::vector<uint8_t> bytes;
  EXPECT_THROW(readSection(reader, 512U << 20, bytes), BadChunk);
  EXPECT_EQ(bytes.capacity(), 0U);
}

} // namespace
} // namespace memreel::format
