// What `show` prints.
#pragma once

#include "query/memory/location_value.h"
#include "query/question.h"

namespace memreel::output {

// `top` is how many lines, or in JSON elements, each array gets.
std::string showText(const Trace &trace, const query::Question &question, const query::LocationValue &contents,
                     size_t top);
std::string showJson(const Trace &trace, const query::Question &question, const query::LocationValue &contents,
                     size_t top);

} // namespace memreel::output
