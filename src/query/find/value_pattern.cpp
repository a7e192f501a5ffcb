#include "query/find/value_pattern.h"

#include "names/values.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <fmt/core.h>

namespace memreel::query {
namespace {

constexpr size_t kX87Bytes = 10;

std::string unescaped(std::string_view text) {
  constexpr std::string_view kLetters = "0abtnvfr\\'\"";
  constexpr std::string_view kMeanings("\0\a\b\t\n\v\f\r\\'\"", kLetters.size());
  std::string bytes;
  for (size_t i = 0; i < text.size(); ++i) {
    const std::string_view rest = text.substr(i + 1);
    uint8_t code = 0;
    if (text[i] == '\\' && !rest.empty() && kLetters.find(rest[0]) != std::string_view::npos) {
      bytes += kMeanings[kLetters.find(text[++i])];
    } else if (text[i] == '\\' && rest.size() >= 3 && rest[0] == 'x' &&
               std::from_chars(&rest[1], &rest[2] + 1, code, 16).ptr == &rest[2] + 1) {
      bytes += static_cast<char>(code);
      i += 3;
    } else {
      bytes += text[i];
    }
  }
  return bytes;
}

bool isQuoted(std::string_view text, char quote) {
  return text.size() >= 2 && text.front() == quote && text.back() == quote;
}

template <class Number>
Number numberIn(std::span<const uint8_t> bytes) {
  Number number{};
  // Copies of a constant size need no call.
  if (bytes.size() == 8 && sizeof number >= 8)
    std::memcpy(&number, bytes.data(), std::min<size_t>(8, sizeof number));
  else if (bytes.size() == 4)
    std::memcpy(&number, bytes.data(), 4);
  else
    std::memcpy(&number, bytes.data(), std::min(bytes.size(), sizeof number));
  return number;
}

template <class Number>
bool isSame(Number wanted, Number found) {
  return std::isnan(wanted) ? std::isnan(found) : wanted == found && std::signbit(wanted) == std::signbit(found);
}

} // namespace

ValuePattern::ValuePattern(std::string_view given, bool asText) {
  const bool isCharacter = !asText && isQuoted(given, '\'');
  text_ = unescaped(isCharacter || (!asText && isQuoted(given, '"')) ? given.substr(1, given.size() - 2) : given);
  if (text_.empty() || text_.size() > kMaxTextBytes)
    throw Error(fmt::format("a value has 1 to {} bytes; give a number, or some of the text", kMaxTextBytes));
  if (isCharacter && text_.size() == 1) {
    kind_ = Kind::Integer;
    magnitude_ = static_cast<uint8_t>(text_.front());
    isHexadecimal_ = true;
  } else if (!asText) {
    const bool isFloat = parseFloat(std::string(given));
    kind_ = parseInteger(given) ? Kind::Integer : isFloat ? Kind::Float : Kind::Text;
    if (kind_ == Kind::Float && std::isinf(extended_) && given.find_first_of("iI") == std::string_view::npos)
      throw Error(
          fmt::format("{} is too large for any floating-point type; put it in double quotes if it is text", given));
  }
}

bool ValuePattern::parseInteger(std::string_view given) {
  std::string_view digits = given;
  isNegative_ = digits.starts_with('-');
  digits.remove_prefix(isNegative_ || digits.starts_with('+') ? 1 : 0);
  isHexadecimal_ = digits.starts_with("0x") || digits.starts_with("0X");
  digits.remove_prefix(isHexadecimal_ ? 2 : 0);
  if (digits.empty() ||
      digits.find_first_not_of(isHexadecimal_ ? "0123456789abcdefABCDEF" : "0123456789") != std::string_view::npos)
    return false;
  const unsigned base = isHexadecimal_ ? 16 : 10;
  bool overflows = false;
  for (const char &letter : digits) {
    unsigned digit = 0;
    std::from_chars(&letter, &letter + 1, digit, 16);
    overflows |= magnitude_ > (~Wide{0} - digit) / base;
    magnitude_ = magnitude_ * base + digit;
  }
  isNegative_ &= magnitude_ != 0;
  if (overflows || !fits(128))
    throw Error(fmt::format(
        "{} has more than 128 bits; search for a part of it, or put it in double quotes if it is text", given));
  return true;
}

bool ValuePattern::parseFloat(const std::string &given) {
  char *end = nullptr;
  extended_ = std::strtold(given.c_str(), &end);
  double_ = std::strtod(given.c_str(), nullptr);
  single_ = std::strtof(given.c_str(), nullptr);
  const std::string_view suffix = end;
  return end != given.c_str() && std::isspace(static_cast<unsigned char>(given.front())) == 0 &&
         (suffix.empty() || (suffix == "f" && given.find('.') != std::string::npos));
}

bool ValuePattern::fits(uint64_t bits) const {
  return isNegative_ ? magnitude_ <= Wide{1} << (bits - 1) : bits == 128 || magnitude_ >> bits == 0;
}

ValuePattern::Wide ValuePattern::bitsIn(uint64_t bits) const {
  return (isNegative_ ? -magnitude_ : magnitude_) & ~Wide{0} >> (128 - bits);
}

replay::ValueTest ValuePattern::testFor(uint32_t size, uint64_t width) const {
  using replay::ValueTest;
  // Text is put together from pieces, which any access may overwrite. A NaN has many encodings.
  if (kind_ == Kind::Text || (kind_ == Kind::Float && std::isnan(double_)))
    return ValueTest::all();
  if (kind_ == Kind::Float) {
    const auto secondWord = [](auto number) {
      uint32_t word = 0;
      std::memcpy(&word, reinterpret_cast<const char *>(&number) + sizeof word, sizeof word);
      return word;
    };
    ValueTest test{sizeof(float), 2, {std::bit_cast<uint32_t>(single_), secondWord(double_)}};
    if (size == 0 || size > sizeof(double))
      test.wanted[test.count++] = secondWord(extended_);
    return size == 0 || size >= sizeof(float) ? test : ValueTest::none();
  }
  uint64_t lane = width ? std::min<uint64_t>(width, 8) : fits(32) ? std::min(size, 4U) : 8;
  if (width == 0 && !std::has_single_bit(size))
    lane = 1; // the number may be all of such an access, however short
  else if (size != 0 && (size < std::max(width, lane) || !fits(8 * (width ? width : std::min(size, 16U)))))
    return ValueTest::none();
  return {static_cast<uint8_t>(lane), 1, {static_cast<uint64_t>(bitsIn(8 * lane))}};
}

bool ValuePattern::equalsFloat(std::span<const uint8_t> bytes) const {
  // A number beyond a type's range is not that type's zero or infinity.
  const auto holds = [&](auto rounded) {
    return (rounded == 0) == (extended_ == 0) && std::isinf(rounded) == std::isinf(extended_) &&
           isSame(rounded, numberIn<decltype(rounded)>(bytes));
  };
  if (bytes.size() == sizeof(float))
    return holds(single_);
  if (bytes.size() == sizeof(double))
    return holds(double_);
  return bytes.size() == (std::numeric_limits<long double>::digits == 64 ? kX87Bytes : sizeof extended_) &&
         holds(extended_);
}

bool ValuePattern::equals(std::span<const uint8_t> bytes) const {
  if (kind_ == Kind::Float)
    return equalsFloat(bytes);
  return kind_ == Kind::Integer && !bytes.empty() && bytes.size() <= sizeof(Wide) &&
         numberIn<Wide>(bytes) == bitsIn(8 * bytes.size()) && fits(8 * bytes.size());
}

bool ValuePattern::isValueOf(const names::Place &place, std::span<const uint8_t> bytes) const {
  if (kind_ == Kind::Text) {
    const std::string spelled = names::formatValue(place.type, bytes, place.bitOffset, place.bitSize);
    if (place.type &&
        (spelled == text_ || (place.type->kind == names::TypeKind::Enum && spelled.ends_with("::" + text_))))
      return true;
    return bytes.size() == text_.size() && findInside(0, bytes);
  }
  if (place.bitSize != 0)
    return kind_ == Kind::Integer && place.bitOffset + place.bitSize <= 128 && fits(place.bitSize) &&
           (numberIn<Wide>(bytes) >> place.bitOffset & ~Wide{0} >> (128 - place.bitSize)) == bitsIn(place.bitSize);
  if (place.type && place.type->kind == names::TypeKind::Float && (kind_ == Kind::Float || !isHexadecimal_))
    return equalsFloat(place.type->isX87 ? bytes.first(std::min(bytes.size(), kX87Bytes)) : bytes);
  return equals(bytes);
}

std::optional<ValuePattern::Found> ValuePattern::findInside(uint64_t address, std::span<const uint8_t> bytes,
                                                            uint64_t width) const {
  if (kind_ == Kind::Text) {
    const size_t offset = std::string_view(reinterpret_cast<const char *>(bytes.data()), bytes.size()).find(text_);
    return offset == std::string_view::npos ? std::nullopt : std::optional(Found{offset, text_.size()});
  }
  const uint64_t least = width ? width : kind_ == Kind::Float || fits(32) ? 4 : fits(64) ? 8 : 16;
  const uint64_t most = width == 0 && kind_ == Kind::Float ? 8 : least;
  const auto lowByte = static_cast<uint8_t>(bitsIn(8));
  for (uint64_t size = most; size >= least; size /= 2)
    for (uint64_t offset = -address % std::min<uint64_t>(size, 8); offset + size <= bytes.size();
         offset += std::min<uint64_t>(size, 8))
      if ((kind_ == Kind::Float || bytes[offset] == lowByte) && equals(bytes.subspan(offset, size)))
        return Found{offset, size};
  return std::nullopt;
}

} // namespace memreel::query
