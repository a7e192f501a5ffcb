// Turns what an earlier format holds into today's layouts as it is read, so that nothing else need know the difference.
// Facts that the earlier format lacks get the value that means "not known".
#pragma once

#include <cstdint>
#include <vector>

namespace memreel::format {

/// Rewrites a batch of definitions from a file of format `version`. Throws BadChunk.
void liftDefinitions(uint32_t version, std::vector<uint8_t> &batch);

} // namespace memreel::format
