// The parts of a LOCATION that need no trace, and suggestions for those that are misspelled.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace memreel::names {

/// Takes a decimal or hexadecimal number from the front.
std::optional<uint64_t> takeNumber(std::string_view &text);
bool take(std::string_view &text, std::string_view prefix);
/// It may start with a base class, with template arguments.
std::string_view takeFieldName(std::string_view &text);
std::string_view trimmed(std::string_view text);

/// Takes an address from the front, with what gdb prints around one: `$1 = (int *) 0x4010 <counter>`.
std::optional<uint64_t> takeAddress(std::string_view &text);

/// The few candidates that are most like `wanted`, by their whole spelling or by its last part.
std::vector<std::string> nearestTo(std::string_view wanted, const std::vector<std::string> &candidates);
/// "a, b or c", cut short if there are many.
std::string listed(const std::vector<std::string> &choices);

} // namespace memreel::names
