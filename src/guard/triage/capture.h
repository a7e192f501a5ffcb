#pragma once

#include "guard/triage/session.h"

namespace memreel::guard {

// Runs the user's command and turns its crash into a file of textual IR and a command that compiles only that.
// Throws Failure, saying what the command did instead, if there is nothing to reduce.
Capture captureCrash(Session &session, const Words &command);

} // namespace memreel::guard
