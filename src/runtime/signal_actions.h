// Stands between the kernel and the program's signal actions, while the program sees only its own.
#pragma once

#include "runtime/core/sandbox.h"

#include <csignal>

namespace memreel::runtime {

/// Does the work of sigaction.
int changeSignalAction(int signal, const struct sigaction *action, struct sigaction *previous);

/// Stops catching the fatal signals that could not take their course under the filter. Needs the ProcessLock.
void fitSignalActionsTo(const NewFilter &filter);

} // namespace memreel::runtime
