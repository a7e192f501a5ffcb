// The answers of `info` and `verify`.
#pragma once

#include "query/census.h"

namespace memreel::output {

std::string infoText(const Trace &trace, const query::Census &census);
std::string infoJson(const Trace &trace, const query::Census &census);
std::string verdictText(const Trace &trace, const query::Census &census);
std::string verdictJson(const Trace &trace, const query::Census &census);

/// Whether an untraced launcher may have hidden an instrumented program from the recorder, unnoticed.
bool mayLackPrograms(const Trace &trace);

} // namespace memreel::output
