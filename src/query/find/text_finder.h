// Finds text that is read or written in pieces: a byte at a time, in overlapping words, or back to front.
#pragma once

#include "query/instant.h"

#include <array>

namespace memreel::query {

class TextFinder {
public:
  explicit TextFinder(std::string text);

  /// Where the text starts, if this access is the last of its kind that the text needed. Each byte serves once.
  std::optional<uint64_t> add(const Access &access);

private:
  static constexpr uint64_t kLineBytes = 64;
  struct Line {
    uint64_t number = 0;
    uint32_t process = 0;
    uint64_t valid = 0; // a bit for each byte
    std::array<uint8_t, kLineBytes> bytes{};
  };
  /// The bytes lately read, or written, that the text has. A line gives way to any other that needs its place.
  class Recent {
  public:
    void put(uint32_t process, uint64_t address, uint8_t byte);
    void forget(const Span &span);
    bool holds(uint32_t process, uint64_t address, uint8_t byte) const;

  private:
    static size_t placeOf(uint64_t address);
    std::vector<Line> lines_ = std::vector<Line>(1U << 14);
  };

  std::optional<uint64_t> complete(const Recent &recent, uint32_t process, uint64_t address, uint8_t byte) const;

  std::string text_;
  std::array<std::vector<uint32_t>, 256> offsetsOf_; // each byte in the text
  Recent read_;
  Recent written_;
};

} // namespace memreel::query
