// Stands between the kernel and the program's signal actions, while the program sees only its own.
#pragma once

#include <csignal>

namespace memreel::runtime {

/// Does the work of sigaction.
int changeSignalAction(int signal, const struct sigaction *action, struct sigaction *previous);

} // namespace memreel::runtime
