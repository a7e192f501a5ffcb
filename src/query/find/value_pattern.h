// A value as someone types it, and where it stands among some bytes.
#pragma once

#include "names/objects.h"
#include "replay/sieve.h"

namespace memreel::query {

class ValuePattern {
public:
  static constexpr size_t kMaxTextBytes = 4096;

  /// An integer, a floating-point number or a 'c'haracter; anything else, or anything in double quotes, is text with
  /// C's escapes. Throws Error for what is empty or out of range.
  explicit ValuePattern(std::string_view given, bool asText = false);

  bool isText() const { return kind_ == Kind::Text; }
  bool isFloat() const { return kind_ == Kind::Float; }
  const std::string &text() const { return text_; }
  /// Zero or minus one, which the high half of any small number is too.
  bool isFiller() const { return kind_ == Kind::Integer && magnitude_ == (isNegative_ ? 1 : 0); }

  /// A test that compiled code can make of the accesses of one size, or of varying sizes if `size` is zero. It passes
  /// every access that `equals` or `findInside` accepts with that `width`.
  replay::ValueTest testFor(uint32_t size, uint64_t width) const;

  /// Whether these bytes are the number, at their own width.
  bool equals(std::span<const uint8_t> bytes) const;
  /// Whether the place holds it: as a number of its type, a string, an enumerator, or `true` or `false`.
  bool isValueOf(const names::Place &place, std::span<const uint8_t> bytes) const;

  struct Found {
    uint64_t offset = 0;
    uint64_t size = 0;
  };
  /// The first part that has it. A number is sought at aligned addresses, in `width` bytes, or else in the fewest of 4,
  /// 8 and 16 that hold it.
  std::optional<Found> findInside(uint64_t address, std::span<const uint8_t> bytes, uint64_t width = 0) const;

private:
  enum class Kind : uint8_t { Integer, Float, Text };
  using Wide = unsigned __int128;

  bool parseInteger(std::string_view given);
  bool parseFloat(const std::string &given);
  bool fits(uint64_t bits) const;
  Wide bitsIn(uint64_t bits) const;
  bool equalsFloat(std::span<const uint8_t> bytes) const;

  Kind kind_ = Kind::Text;
  Wide magnitude_ = 0;
  bool isNegative_ = false;
  bool isHexadecimal_ = false;
  float single_ = 0;
  double double_ = 0;
  long double extended_ = 0;
  std::string text_;
};

} // namespace memreel::query
