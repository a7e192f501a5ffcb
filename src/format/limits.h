// Limits of the trace format. Writers stay within them and readers refuse anything beyond.
#pragma once

#include <cstdint>

namespace memreel::format {

inline constexpr uint32_t kMaxLiveStreams = 4096;        // threads and running signal handlers, at one time
inline constexpr uint32_t kMaxChunkBytes = 16U << 20;    // of a log or heap chunk, once decompressed
inline constexpr uint32_t kMaxModuleBytes = 512U << 20;  // of one module's recipes, once decompressed
inline constexpr uint32_t kMaxRegisters = 1U << 20;      // words in one function's frame
inline constexpr uint32_t kMaxValueBytes = 4096;         // of one value
inline constexpr uint32_t kMaxLiveWords = 8191;          // logged at one resume point or introduction
inline constexpr uint32_t kMaxSegmentTicks = 127;        // between two publications of progress
inline constexpr uint32_t kMaxSnapshotFrames = 1U << 16; // logged at one time; outer frames follow when reached
inline constexpr uint32_t kMaxStackDepth = 1U << 26;     // calls entered and not left within one epoch
inline constexpr uint64_t kMaxEpochTicks = 1ULL << 30;   // bounds the time to replay one epoch
inline constexpr uint32_t kRangePieceBytes = 32U << 10;  // longer copies and fills are split

} // namespace memreel::format
