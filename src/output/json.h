// JSON for whole answers. Lines for each access are in access_lines.h.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>

namespace memreel::output {

using Json = nlohmann::ordered_json;

/// Bytes that are not UTF-8 become U+FFFD.
inline std::string toText(const Json &json) { return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n'; }

template <class T>
Json orNull(const std::optional<T> &value) {
  return value ? Json(*value) : Json();
}

} // namespace memreel::output
