// Checked reading and plain writing of the bytes in a chunk's body.
#pragma once

#include "support/leb128.h"

#include <cstdint>
#include <cstring>
#include <span>
#include <stdexcept>
#include <vector>

namespace memreel::format {

/// A chunk's body does not match its sum or breaks the format. The message is a phrase, for the catcher to place.
class BadChunk : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

class BodyReader {
public:
  explicit BodyReader(std::span<const uint8_t> bytes) : rest_(bytes) {}

  std::span<const uint8_t> rest() const { return rest_; }

  std::span<const uint8_t> take(uint64_t count) {
    if (count > rest_.size())
      throw BadChunk("it ends too soon");
    std::span<const uint8_t> taken = rest_.first(count);
    rest_ = rest_.subspan(count);
    return taken;
  }

  template <class T>
  T fixed() {
    T value;
    std::memcpy(&value, take(sizeof(T)).data(), sizeof(T));
    return value;
  }

  uint64_t varint() {
    if (const std::optional<uint64_t> value = support::takeLeb128(rest_))
      return *value;
    throw BadChunk(rest_.empty() ? "it ends too soon" : "a number is too long");
  }

  uint64_t varintUpTo(uint64_t limit) {
    uint64_t value = varint();
    if (value > limit)
      throw BadChunk("a size is beyond the format's limit");
    return value;
  }

private:
  std::span<const uint8_t> rest_;
};

template <class T>
std::span<const uint8_t> bytesOf(const T &value) {
  return {reinterpret_cast<const uint8_t *>(&value), sizeof(T)};
}

inline void appendBytes(std::vector<uint8_t> &body, std::span<const uint8_t> bytes) {
  body.insert(body.end(), bytes.begin(), bytes.end());
}

inline void appendVarint(std::vector<uint8_t> &body, uint64_t value) { support::appendLeb128(body, value); }

} // namespace memreel::format
