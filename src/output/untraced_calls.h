// Calls of untraced code that may have changed what an answer shows.
#pragma once

#include "output/json.h"
#include "query/memory/unseen_writes.h"

namespace memreel::output {

/// A sentence, without a full stop, for a call that has bytes.
std::string doubtText(const names::Place &place, const query::UntracedCall &call);
/// Lines for the first few of those sentences.
std::string doubtLines(const std::vector<std::string> &sentences);
Json callJson(const query::UntracedCall &call);
/// Adds the call's bytes to the list "doubted".
void addDoubt(Json &answer, const query::UntracedCall &call);

} // namespace memreel::output
