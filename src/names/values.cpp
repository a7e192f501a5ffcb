#include "names/values.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <fmt/format.h>

namespace memreel::names {
namespace {

using Bytes = std::span<const uint8_t>;
using Wide = unsigned __int128;

constexpr size_t kMaxParts = 64; // of one struct or array, with all that is nested in it
constexpr size_t kMaxTextBytes = 200;
constexpr size_t kX87Bytes = 10;

std::string hexadecimal(Bytes bytes) {
  while (!bytes.empty() && bytes.back() == 0)
    bytes = bytes.first(bytes.size() - 1);
  std::string text = fmt::format("{:#x}", bytes.empty() ? 0 : bytes.back());
  for (size_t i = bytes.size(); i-- > 1;)
    text += fmt::format("{:02x}", bytes[i - 1]);
  return text;
}

struct Integer {
  Wide bits = 0;
  unsigned width = 0;

  __int128 withSign() const { return static_cast<__int128>(bits << (128 - width)) >> (128 - width); }
};

std::optional<Integer> integerIn(Bytes bytes, uint64_t offset, uint64_t width) {
  if (width == 0 || width > 128 || offset + width > 8 * bytes.size())
    return std::nullopt;
  Integer value{0, static_cast<unsigned>(width)};
  for (uint64_t bit = 0; bit < width; ++bit)
    value.bits |= static_cast<Wide>(bytes[(offset + bit) / 8] >> (offset + bit) % 8 & 1) << bit;
  return value;
}

std::string escaped(uint8_t byte, char quote) {
  constexpr std::string_view kControls("\0\a\b\t\n\v\f\r", 8);
  const char plain = static_cast<char>(byte);
  if (const size_t found = kControls.find(plain); found != std::string_view::npos)
    return {'\\', "0abtnvfr"[found]};
  if (plain == quote || plain == '\\')
    return {'\\', plain};
  return byte >= ' ' && byte <= '~' ? std::string(1, plain) : fmt::format("\\x{:02x}", byte);
}

std::string quotedText(Bytes bytes) {
  while (!bytes.empty() && bytes.back() == 0)
    bytes = bytes.first(bytes.size() - 1);
  std::string text = "\"";
  for (const uint8_t byte : bytes.first(std::min(bytes.size(), kMaxTextBytes)))
    text += escaped(byte, '"');
  return text + (bytes.size() > kMaxTextBytes ? "\"..." : "\"");
}

/// A value that no enumerator has may be several of them, if each is one bit.
std::string enumerated(const Type &type, Integer value) {
  const Wide mask = ~Wide{0} >> (128 - value.width);
  std::string flags;
  Wide unnamed = value.bits;
  bool areFlags = true;
  bool isSigned = false;
  for (const Enumerator &each : type.enumerators) {
    if (each.value == value.withSign() || static_cast<uint64_t>(each.value) == value.bits)
      return std::string(each.name);
    const Wide bits = static_cast<Wide>(each.value) & mask;
    areFlags &= (bits & (bits - 1)) == 0;
    isSigned |= each.value < 0;
    if (unnamed & bits)
      flags += fmt::format("{}{}", flags.empty() ? "" : " | ", each.name);
    unnamed &= ~bits;
  }
  // 0, 1 and 2 are as likely to be a count.
  if (areFlags && unnamed == 0 && !flags.empty() && type.enumerators.back().value > 2)
    return flags;
  return isSigned ? fmt::to_string(value.withSign()) : fmt::to_string(value.bits);
}

template <class Number>
Number copyOf(Bytes bytes) {
  Number number{};
  std::memcpy(&number, bytes.data(), std::min(sizeof number, bytes.size()));
  return number;
}

/// For the formats that the reader's own processor may lack. The significand's top bit is the one before the point.
std::string wideFloat(uint16_t signAndExponent, uint64_t significand) {
  const int exponent = signAndExponent & 0x7fff;
  const long double magnitude =
      exponent != 0x7fff      ? std::ldexp(static_cast<long double>(significand), std::max(exponent, 1) - 16383 - 63)
      : significand << 1 == 0 ? INFINITY
                              : NAN;
  return fmt::format("{:.19g}", signAndExponent >> 15 ? -magnitude : magnitude);
}

float halfFloat(uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  const float magnitude =
      exponent == 31 ? (fraction ? NAN : INFINITY)
                     : std::ldexp(static_cast<float>(fraction | (exponent ? 1024 : 0)), std::max(exponent, 1) - 25);
  return bits >> 15 ? -magnitude : magnitude;
}

std::string floating(const Type &type, Bytes bytes) {
  if (type.isX87)
    return wideFloat(copyOf<uint16_t>(bytes.subspan(8)), copyOf<uint64_t>(bytes));
  switch (bytes.size()) {
  case 2:
    return fmt::to_string(type.name == "__bf16" ? std::bit_cast<float>(uint32_t{copyOf<uint16_t>(bytes)} << 16)
                                                : halfFloat(copyOf<uint16_t>(bytes)));
  case 4:
    return fmt::to_string(copyOf<float>(bytes));
  case 8:
    return fmt::to_string(copyOf<double>(bytes));
  case 16: {
    const auto bits = copyOf<Wide>(bytes);
    const auto top = static_cast<uint16_t>(bits >> 112);
    return wideFloat(top, static_cast<uint64_t>(bits << 16 >> 65) | static_cast<uint64_t>((top & 0x7fff) != 0) << 63);
  }
  default:
    return hexadecimal(bytes);
  }
}

class Formatter {
public:
  std::string value(const Type *type, Bytes bytes, uint32_t bitOffset, uint32_t bitSize) {
    const bool isWhole = type && (bytes.size() == type->size || (type->isX87 && bytes.size() == kX87Bytes));
    if (bitSize == 0 && !isWhole)
      return hexadecimal(bytes);
    const TypeKind kind = type ? type->kind : TypeKind::Unsigned;
    if (bitSize == 0 && kind == TypeKind::Float)
      return floating(*type, bytes);
    if (bitSize == 0 && kind == TypeKind::Array)
      return elements(*type, bytes);
    if (bitSize == 0 && (kind == TypeKind::Struct || kind == TypeKind::Union))
      return fields(*type, bytes);
    const auto number = integerIn(bytes, bitOffset, bitSize ? bitSize : 8 * bytes.size());
    if (!number)
      return hexadecimal(bytes);
    switch (kind) {
    case TypeKind::Signed:
      return fmt::to_string(number->withSign());
    case TypeKind::Bool:
      return number->bits == 0 ? "false" : number->bits == 1 ? "true" : fmt::to_string(number->bits);
    case TypeKind::Char:
      if (bitSize == 0 && (bytes.size() == 1 || number->bits < 0x80))
        return "'" + escaped(static_cast<uint8_t>(number->bits), '\'') + "'";
      [[fallthrough]];
    case TypeKind::Unsigned:
      return fmt::to_string(number->bits);
    case TypeKind::Enum:
      return enumerated(*type, *number);
    default:
      return fmt::format("{:#x}", number->bits);
    }
  }

private:
  /// Starts the next part of a list, or ends the list if there have been too many.
  bool beginPart(std::string &text) {
    text += text.size() > 1 ? ", " : "";
    if (++parts_ > kMaxParts)
      text += "...";
    return parts_ <= kMaxParts;
  }

  std::string elements(const Type &type, Bytes bytes) {
    const Type *element = type.element;
    if (!element || element->size == 0)
      return hexadecimal(bytes);
    if (element->isNarrowChar())
      return quotedText(bytes);
    std::string text = "{";
    for (; bytes.size() >= element->size && beginPart(text); bytes = bytes.subspan(element->size))
      text += value(element, bytes.first(element->size), 0, 0);
    return text + "}";
  }

  std::string fields(const Type &type, Bytes bytes) {
    std::string text = "{";
    for (const Field &field : type.fields) {
      const uint64_t size = field.size();
      if (size == 0 || field.offset > bytes.size() || size > bytes.size() - field.offset)
        continue;
      if (!beginPart(text))
        break;
      if (!field.name.empty())
        text += fmt::format("{} = ", field.name);
      text += value(field.type, bytes.subspan(field.offset, size), field.bitOffset, field.bitSize);
    }
    return text + "}";
  }

  size_t parts_ = 0;
};

} // namespace

std::string formatValue(const Type *type, Bytes bytes, uint32_t bitOffset, uint32_t bitSize) {
  return Formatter().value(type, bytes, bitOffset, bitSize);
}

} // namespace memreel::names
