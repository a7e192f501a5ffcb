// Keeps the data of a page small.
#pragma once

#include "output/json.h"

namespace memreel::cli {

inline std::string compactText(const output::Json &json) {
  return json.dump(-1, ' ', false, output::Json::error_handler_t::replace);
}

/// Cut between two characters, if need be.
inline std::string clipped(std::string_view text, size_t limit) {
  if (text.size() <= limit)
    return std::string(text);
  while (limit > 0 && (text[limit] & 0xc0) == 0x80)
    --limit;
  return std::string(text.substr(0, limit)) + "…";
}

/// The bytes that it takes in the page, where '<' takes six.
inline size_t sizeInPage(const output::Json &json) {
  const std::string text = compactText(json);
  return text.size() + 5 * std::ranges::count(text, '<');
}

} // namespace memreel::cli
