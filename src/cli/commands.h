// The subcommands. Each returns the exit status, or throws Error for bad usage or unreadable input.
#pragma once

#include "cli/arguments.h"

namespace memreel::cli {

inline constexpr int kNegativeAnswer = 1;
inline constexpr int kBadInput = 2;

int runRecord(Arguments &arguments);
int runInfo(Arguments &arguments);
int runDump(Arguments &arguments);
int runVerify(Arguments &arguments);
int runOverhead(Arguments &arguments);
int runPath(Arguments &arguments);
int runGuard(Arguments &arguments);

} // namespace memreel::cli
