#include "support/numbers.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <string>

namespace memreel::support {

std::optional<uint64_t> parseNumber(std::string_view text) {
  bool isHex = text.starts_with("0x") || text.starts_with("0X");
  text.remove_prefix(isHex ? 2 : 0);
  uint64_t number = 0;
  auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, isHex ? 16 : 10);
  if (error != std::errc() || end != text.data() + text.size())
    return std::nullopt;
  return number;
}

std::optional<uint64_t> parseSize(std::string_view text) {
  if (std::optional<uint64_t> bytes = parseNumber(text))
    return bytes;
  double number = 0;
  auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed);
  std::string unit(end, text.data() + text.size());
  unit.erase(0, unit.find_first_not_of(' '));
  std::ranges::transform(unit, unit.begin(), [](unsigned char letter) { return std::tolower(letter); });
  size_t prefix = unit.empty() ? std::string_view::npos : std::string_view("kmgt").find(unit.front());
  if (prefix != std::string_view::npos) {
    number = std::ldexp(number, 10 * static_cast<int>(prefix + 1));
    unit.erase(0, unit.ends_with("ib") ? 2 : 1);
  } else if (number != std::floor(number)) {
    return std::nullopt;
  }
  if (error != std::errc() || (!unit.empty() && unit != "b") || !(number >= 0 && number < 0x1p63))
    return std::nullopt;
  return static_cast<uint64_t>(number);
}

} // namespace memreel::support
