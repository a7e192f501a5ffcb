// `memreel debug --dap`: a debugger::Session behind the Debug Adapter Protocol.
#pragma once

#include "cli/locating.h"

namespace memreel::cli {

/// Serves one editor until it disconnects, and returns the exit status. Its launch request completes `options`.
int serveDebugAdapter(const LocatingOptions &options);

} // namespace memreel::cli
