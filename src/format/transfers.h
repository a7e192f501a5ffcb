// Each layout of a module is written once, as a `transfer` that either a Writer or a Reader walks.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

namespace memreel::format::transfers {

class Writer {
public:
  void number(uint64_t value) {
    for (; value >= 0x80; value >>= 7)
      bytes.push_back(static_cast<uint8_t>(value | 0x80));
    bytes.push_back(static_cast<uint8_t>(value));
  }
  template <class Sequence>
  void length(const Sequence &sequence) {
    number(sequence.size());
  }
  template <class Sequence>
  void rawBytes(const Sequence &sequence) {
    length(sequence);
    bytes.insert(bytes.end(), sequence.begin(), sequence.end());
  }

  std::vector<uint8_t> bytes;
};

class Reader {
public:
  explicit Reader(std::span<const uint8_t> bytes) : rest_(bytes) {}

  template <class Number>
  void number(Number &result) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
      const uint8_t byte = rest_.front();
      rest_ = rest_.subspan(1);
      value |= static_cast<uint64_t>(byte & 0x7f) << shift;
      if (byte < 0x80) {
        failed_ |= value > std::numeric_limits<Number>::max();
        result = static_cast<Number>(value);
        return;
      }
    }
    failed_ = true;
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
