#include "output/text.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <fmt/core.h>

namespace memreel::output {
namespace {

constexpr std::string_view kReplacement = "\xef\xbf\xbd";

/// Of the UTF-8 character at the start, or zero if there is none.
size_t characterLength(std::string_view bytes) {
  auto lead = static_cast<uint8_t>(bytes[0]);
  if (lead < 0x80)
    return 1;
  size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  if (lead < 0xc2 || lead > 0xf4 || bytes.size() < length)
    return 0;
  // These bounds rule out overlong forms, surrogates, and what lies beyond U+10FFFF.
  uint8_t least = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  uint8_t greatest = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
  for (size_t i = 1; i < length; ++i, least = 0x80, greatest = 0xbf)
    if (static_cast<uint8_t>(bytes[i]) < least || static_cast<uint8_t>(bytes[i]) > greatest)
      return 0;
  return length;
}

enum class Piece : uint8_t { Plain, Control, Invalid };

/// Calls `visit` for each character and each stray byte.
template <class Visit>
void forEachPiece(std::string_view bytes, const Visit &visit) {
  while (!bytes.empty()) {
    size_t length = characterLength(bytes);
    std::string_view piece = bytes.substr(0, std::max<size_t>(length, 1));
    auto last = static_cast<uint8_t>(piece.back());
    bool isControl = last < 0x20 || last == 0x7f || (piece.front() == '\xc2' && last < 0xa0);
    visit(piece, length == 0 ? Piece::Invalid : isControl ? Piece::Control : Piece::Plain);
    bytes.remove_prefix(piece.size());
  }
}

std::string replaced(std::string_view text, char letter, std::string_view with) {
  std::string result;
  for (const char &each : text)
    result += each == letter ? with : std::string_view(&each, 1);
  return result;
}

} // namespace

std::string printable(std::string_view bytes) {
  std::string text;
  forEachPiece(bytes, [&](std::string_view piece, Piece kind) {
    if (kind == Piece::Plain)
      text += piece;
    else
      for (char byte : piece)
        text += fmt::format("\\x{:02x}", static_cast<uint8_t>(byte));
  });
  return text;
}

std::string jsonString(std::string_view bytes) {
  std::string text = "\"";
  forEachPiece(bytes, [&](std::string_view piece, Piece kind) {
    if (piece == "\"" || piece == "\\")
      text += '\\';
    if (kind == Piece::Control)
      text += fmt::format("\\u{:04x}", static_cast<uint8_t>(piece.back()));
    else
      text += kind == Piece::Plain ? piece : kReplacement;
  });
  return text + '"';
}

std::string csvField(std::string_view bytes) {
  std::string text = printable(bytes);
  if (text.find_first_of("=+-@") == 0)
    text.insert(0, "'");
  return text.find_first_of(",;\"") == std::string::npos ? text : '"' + replaced(text, '"', "\"\"") + '"';
}

std::string commandLine(const std::vector<std::string> &arguments) {
  auto isSafe = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::string_view("_-+=./:,@%").find(static_cast<char>(letter)) < SIZE_MAX;
  };
  std::string line;
  for (const std::string &argument : arguments) {
    if (!line.empty())
      line += ' ';
    if (!argument.empty() && std::ranges::all_of(argument, isSafe))
      line += argument;
    else if (printable(argument) == argument)
      line += "'" + replaced(argument, '\'', "'\\''") + "'";
    else
      line += "$'" + printable(replaced(replaced(argument, '\\', "\\\\"), '\'', "\\'")) + "'";
  }
  return line;
}

std::string describe(const SourceLocation &location) {
  std::string text = location.function.empty() ? "?" : printable(location.function);
  if (!location.file.empty())
    text += ' ' + printable(location.file);
  if (!location.file.empty() && location.line != 0)
    text += ':' + std::to_string(location.line);
  return text;
}

std::string grouped(uint64_t number) {
  std::string digits = std::to_string(number);
  for (size_t end = digits.size(); end > 3; end -= 3)
    digits.insert(end - 3, ",");
  return digits;
}

std::string counted(uint64_t number, std::string_view one, std::string_view many) {
  if (number != 1 && !many.empty())
    return fmt::format("{} {}", grouped(number), many);
  return fmt::format("{} {}{}", grouped(number), one, number == 1 ? "" : "s");
}

std::string byteSize(uint64_t bytes) {
  if (bytes < 1024)
    return fmt::format("{} B", bytes);
  double size = static_cast<double>(bytes) / 1024;
  const char *prefix = "KMGTPE";
  for (; std::round(size * 10) >= 10240; ++prefix)
    size /= 1024;
  return fmt::format("{:.1f} {}iB", size, *prefix);
}

} // namespace memreel::output
