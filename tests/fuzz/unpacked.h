// A trace with no sums and no compression, so that each byte that a fuzzer changes means one thing.
// It is a list of definitions as the runtime sends them, with two further kinds.
#pragma once

#include "format/definition_list.h"
#include "format/log.h"

namespace memreel::test {

/// Trailing: the keys, last first, then the payload.
struct UnpackedLog {
  format::LogSpan span;
  uint64_t keyCount;
};
inline constexpr format::DefinitionKind kUnpackedLog{100};

/// A stream's id as 32 bits, then HeapNotes.
inline constexpr format::DefinitionKind kUnpackedNotes{101};

} // namespace memreel::test
