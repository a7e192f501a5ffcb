// Tells when a replay that would be compiled is interpreted instead. It gives the same answers, several times slower.
#pragma once

namespace memreel::replay {

/// Has `listener` called for the first time that this happens, from any thread.
void onSlowdown(void (*listener)(const char *cause));

} // namespace memreel::replay
