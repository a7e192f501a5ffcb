// The one pass over a file's chunk headers that opens a trace.
#pragma once

#include "replay/trace_file.h"

namespace memreel::replay {

/// Checking a file up to this size takes a few hundredths of a second. In a larger one, logs are checked when read.
inline constexpr uint64_t kCheckedOnOpenBytes = 128U << 20;

TraceIndex indexTrace(const format::ChunkFile &file, const std::string &path);

} // namespace memreel::replay
