// Values as the program's source would spell them.
#pragma once

#include "names/types.h"

namespace memreel::names {

/// "42", "-1.5", "'a'", "Color::Red", "0x55d0c0a01040", "\"text\"", "{x = 1, y = 2}"; hexadecimal without a type.
/// Not yet escaped for output. For a bit-field, `bytes` start with the one that holds its lowest bit.
std::string formatValue(const Type *type, std::span<const uint8_t> bytes, uint32_t bitOffset = 0, uint32_t bitSize = 0);

} // namespace memreel::names
