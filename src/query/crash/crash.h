// What a thread was doing when a fatal signal stopped it, and where the value behind that came from.
#pragma once

#include "query/origin/origin.h"

namespace memreel::query {

/// The streams that a signal stopped: first the one most likely to have ended the program.
std::vector<const Stream *> crashedStreams(const Trace &trace);
Crash explainCrash(BackwardSlicer &slicer, const names::Names &names, const Stream &stream, TrailOptions options);

} // namespace memreel::query
