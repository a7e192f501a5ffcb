// What `who` prints.
#pragma once

#include "query/memory/last_writers.h"
#include "query/question.h"

namespace memreel::output {

std::string whoText(const names::Names &names, const query::Question &question, const query::LastWriters &writers);
std::string whoJson(const names::Names &names, const query::Question &question, const query::LastWriters &writers);

} // namespace memreel::output
