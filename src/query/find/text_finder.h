// Finds text that is read or written in pieces: a byte at a time, in overlapping words, or back to front.
#pragma once

#include "query/memory/coordinates.h"
#include "support/hash.h"

#include <array>

namespace memreel::query {

class TextFinder {
public:
  explicit TextFinder(std::string text);

  /// Where the text starts, if this access is the last of its kind that the text needed. Each byte serves once.
  std::optional<uint64_t> add(const Access &access) { return mayMatter(access) ? take(access) : std::nullopt; }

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
    /// False if it certainly has no byte in that address's line. This stays in the processor's cache.
    bool mayHaveLineOf(uint64_t address) const { return isInUse_[placeOf(address)]; }
    bool holds(uint32_t process, uint64_t address, uint8_t byte) const;

  private:
    static constexpr unsigned kPlaceBits = 14;
    static size_t placeOf(uint64_t address) { return support::hashToBits(address / kLineBytes, kPlaceBits); }
    std::vector<Line> lines_ = std::vector<Line>(1U << kPlaceBits);
    std::array<bool, 1U << kPlaceBits> isInUse_{};
  };

  /// Most accesses neither have a part of the text nor overwrite one.
  bool mayMatter(const Access &access) const {
    const size_t size = access.value.size();
    return isInText_[access.value.front()] || isInText_[access.value.back()] || size > text_.size() + 1 ||
           access.address % kLineBytes + size > kLineBytes || read_.mayHaveLineOf(access.address) ||
           written_.mayHaveLineOf(access.address);
  }
  std::optional<uint64_t> take(const Access &access);
  std::optional<uint64_t> complete(const Recent &recent, uint32_t process, uint64_t address, uint8_t byte) const;

  std::string text_;
  std::array<std::vector<uint32_t>, 256> offsetsOf_; // each byte in the text
  std::array<bool, 256> isInText_{};
  Recent read_;
  Recent written_;
};

} // namespace memreel::query
