// The body of a Heap chunk.
#pragma once

#include "format/log.h"
#include "format/section.h"

namespace memreel::format {

void encodeHeapNotes(std::vector<uint8_t> &body, std::span<const HeapNote> notes, Effort effort);
void decodeHeapNotes(std::span<const uint8_t> body, std::vector<HeapNote> &notes);

} // namespace memreel::format
