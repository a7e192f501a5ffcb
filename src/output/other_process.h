// Says which process an answer is about, where another one wrote its own copy of the location.
#pragma once

#include "output/places.h"
#include "query/question.h"

namespace memreel::output {

/// Empty if no other did.
std::string otherProcessText(const Trace &trace, const query::Question &question);
/// That write as an access, or null.
Json otherProcessJson(const query::Question &question);

} // namespace memreel::output
