// Turns what an earlier format holds into today's layouts as it is read, so that nothing else need know the difference.
// Facts that the earlier format lacks get the value that means "not known".
#pragma once

#include "format/definitions.h"
#include "format/file.h"
#include "format/log.h"

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace memreel::format {

/// Rewrites a batch of definitions from a file of format `version`. Throws BadChunk.
void liftDefinitions(uint32_t version, std::vector<uint8_t> &batch);
/// Format 1 does not say what a `realloc` is. It takes for one a release and an allocation that one call made in turn.
void liftHeapNotes(uint32_t version, std::span<HeapNote> notes);

/// The gaps that a file of format `version` has no definitions for, and tells of in its Start and End chunks.
std::vector<GapDefinition> liftGaps(uint32_t version, bool onlyEnd, const std::optional<EndBody> &end);

} // namespace memreel::format
