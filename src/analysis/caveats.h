// Sentences that say how an answer may be wrong, because of what its trace lacks. An answer prints those that apply.
#pragma once

#include "memreel/trace.h"

namespace memreel::analysis {

/// False for a trace of format 1, which also lacks synchronisation.
inline bool knowsLibraryCalls(const Trace &trace) { return trace.recording().formatVersion >= 2; }
/// Whether accesses are missing: the trace has a gap, or recording was paused at some time.
bool isPartial(const Trace &trace);

// Each of these adds a sentence if it applies. `effect` ends it.
void noteMissingLibraryCalls(std::vector<std::string> &caveats, const Trace &trace, std::string_view effect);
void noteSharedMemory(std::vector<std::string> &caveats, const Trace &trace, std::string_view effect);

} // namespace memreel::analysis
