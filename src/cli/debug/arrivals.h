// What the prompt and the debug adapter say of where a move has ended.
#pragma once

#include "debugger/session/session.h"

namespace memreel::cli {

/// Lines that say why the session stands where it does, or nothing after a plain step.
std::string arrivalText(debugger::Session &session, const debugger::Arrival &arrival);

/// Thrown by Execution::poll to end a search. It is no Error, so nothing takes it for a fault of the trace.
struct Interrupted {};

} // namespace memreel::cli
