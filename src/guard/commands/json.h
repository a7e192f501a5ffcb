#pragma once

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace memreel::guard {

inline void printJson(const nlohmann::ordered_json &value) {
  fmt::print("{}\n", value.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace));
}

} // namespace memreel::guard
