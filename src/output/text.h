// Turns values into text. Names from a program may hold any bytes, and come out as valid UTF-8 that is only text.
#pragma once

#include "memreel/trace.h"

namespace memreel::output {

/// For a terminal: control characters and bytes that are not UTF-8 become \xNN.
std::string printable(std::string_view bytes);
/// In quotes. Bytes that are not UTF-8 become U+FFFD.
std::string jsonString(std::string_view bytes);
/// In quotes if need be, and after an apostrophe if a spreadsheet would take it for a formula.
std::string csvField(std::string_view bytes);
/// As it could be typed to a shell.
std::string commandLine(const std::vector<std::string> &arguments);

/// "function file:line", or what is known of that.
std::string describe(const SourceLocation &location);
/// "1,234,567".
std::string grouped(uint64_t number);
/// "1 epoch", "2,000 epochs".
std::string counted(uint64_t number, std::string_view one, std::string_view many = {});
/// "512 B", "1.5 MiB".
std::string byteSize(uint64_t bytes);

} // namespace memreel::output
