// Cutting and joining text, and the words of a command line.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace memreel::support {

using Words = std::vector<std::string>;

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

// What follows the first `marker`, up to any character of `ends`. Empty without the marker.
std::string_view after(std::string_view text, std::string_view marker, std::string_view ends = "\n");
std::string_view trim(std::string_view text);
std::vector<std::string_view> splitLines(std::string_view text);
std::string replaceAll(std::string_view text, std::string_view from, std::string_view to);
std::string join(const Words &words, std::string_view separator);
// "a, b or c", if `last` is "or".
std::string inWords(const Words &words, std::string_view last);
Words operator+(Words first, const Words &second);

// The number that `text` starts with, or 0.
int leadingNumber(std::string_view text);
// "1 function", "2 functions".
std::string counted(size_t count, std::string_view noun);
// With control characters written as \xNN, so that a name cannot disturb a terminal or a table.
std::string visible(std::string_view text);

// Splits at blanks, obeying quotes and backslashes, as clang does for response files and -###.
Words splitCommand(std::string_view line);
// One line that a POSIX shell splits back into `words`.
std::string quoteCommand(const Words &words);

} // namespace memreel::support
