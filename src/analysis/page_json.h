// Helpers that keep the JSON inside the report's page small.
#pragma once

#include "output/json.h"

namespace memreel::analysis {

inline std::string compactText(const output::Json &json) {
  return json.dump(-1, ' ', false, output::Json::error_handler_t::replace);
}

/// The text cut to about `limit` bytes, between two characters.
inline std::string clipped(std::string_view text, size_t limit) {
  if (text.size() <= limit)
    return std::string(text);
  while (limit > 0 && (text[limit] & 0xc0) == 0x80)
    --limit;
  return std::string(text.substr(0, limit)) + "…";
}

/// Clips every string in it, since a C++ name can take megabytes.
inline void clipTexts(output::Json &json) {
  constexpr size_t kLongestText = 1000;
  if (json.is_string())
    json = clipped(json.get_ref<const std::string &>(), kLongestText);
  else if (json.is_structured())
    for (output::Json &part : json)
      clipTexts(part);
}

/// The bytes that it takes in the page, where '<' takes six.
inline size_t sizeInPage(const output::Json &json) {
  const std::string text = compactText(json);
  return text.size() + 5 * std::ranges::count(text, '<');
}

} // namespace memreel::analysis
