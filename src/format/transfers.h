// Each layout of a module is written once, as a `transfer` that either a Writer or a Reader walks.
#pragma once

#include "support/leb128.h"

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

namespace memreel::format::transfers {

class Writer {
public:
  void number(uint64_t value) { support::appendLeb128(bytes, value); }
  template <class Sequence>
  void length(const Sequence &sequence) {
    number(sequence.size());
  }
  template <class Sequence>
  void rawBytes(const Sequence &sequence) {
    length(sequence);
    bytes.insert(bytes.end(), sequence.begin(), sequence.end());
  }

  static bool atEnd() { return false; }

  std::vector<uint8_t> bytes;
};

class Reader {
public:
  explicit Reader(std::span<const uint8_t> bytes) : rest_(bytes) {}

  template <class Number>
  void number(Number &result) {
    const std::optional<uint64_t> value = support::takeLeb128(rest_);
    failed_ |= !value || *value > std::numeric_limits<Number>::max();
    if (value)
      result = static_cast<Number>(*value);
  }
  template <class Sequence>
  void length(Sequence &sequence) {
    sequence.resize(boundedLength());
  }
  template <class Sequence>
  void rawBytes(Sequence &sequence) {
    const size_t count = boundedLength();
    sequence.assign(rest_.begin(), rest_.begin() + count);
    rest_ = rest_.subspan(count);
  }
  bool atEnd() const { return rest_.empty(); }
  bool failed() const { return failed_; }

private:
  /// Every element takes a byte or more, so a false length cannot ask for much memory.
  size_t boundedLength() {
    uint32_t count = 0;
    number(count);
    failed_ |= count > rest_.size();
    return failed_ ? 0 : count;
  }

  std::span<const uint8_t> rest_;
  bool failed_ = false;
};

template <class Stream, class... Numbers>
void numbers(Stream &stream, Numbers &...values) {
  (stream.number(values), ...);
}

template <class Stream, class Sequence, class Transfer>
void each(Stream &stream, Sequence &sequence, Transfer transferOne) {
  stream.length(sequence);
  for (auto &element : sequence)
    transferOne(element);
}

} // namespace memreel::format::transfers
