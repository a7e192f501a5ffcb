#include "format/log_codec.h"

#include "format/limits.h"
#include "format/log.h"

namespace memreel::format {
namespace {

constexpr uint32_t kCodeMask = (1U << kKeyCodeBits) - 1;

} // namespace

void encodeLog(std::vector<uint8_t> &body, uint64_t firstTick, std::span<const uint32_t> backwardKeys,
               std::span<const uint8_t> payload, Effort effort) {
  thread_local std::vector<uint32_t> steps;
  steps.resize(backwardKeys.size());
  uint32_t previous = eventKey(firstTick, EventCode{});
  for (size_t i = 0; i < steps.size(); ++i) {
    uint32_t key = backwardKeys[steps.size() - 1 - i];
    steps[i] = key - previous;
    previous = key & ~kCodeMask;
  }
  appendSection(body, {reinterpret_cast<const uint8_t *>(steps.data()), steps.size() * 4}, effort);
  appendSection(body, payload, effort);
}

void decodeLog(std::span<const uint8_t> body, uint64_t firstTick, std::vector<uint32_t> &keys,
               std::vector<uint8_t> &payload) {
  thread_local std::vector<uint8_t> steps;
  BodyReader reader(body);
  readSection(reader, kMaxChunkBytes, steps);
  keys.resize(steps.size() / 4);
  BodyReader stepReader(steps);
  uint32_t previous = eventKey(firstTick, EventCode{});
  for (uint32_t &key : keys) {
    key = previous + stepReader.fixed<uint32_t>();
    previous = key & ~kCodeMask;
  }
  readSection(reader, kMaxChunkBytes - steps.size(), payload);
}

} // namespace memreel::format
