// The container: a FileHeader, then chunks, each a ChunkHeader and a body. docs/format-file.md is the specification.
#pragma once

#include "format/limits.h"
#include "format/log.h"

#include <array>
#include <bit>
#include <cstdint>
#include <span>

namespace memreel::format {

static_assert(std::endian::native == std::endian::little, "the structs are the file's bytes");

inline constexpr uint32_t kFormatVersion = 2;
inline constexpr std::array<uint8_t, 8> kFileMagic = {0x89, 'R', 'E', 'E', 'L', '\r', '\n', 0x1a};

/// The same in every version, so that a newer trace can be told from a damaged one.
struct FileHeader {
  std::array<uint8_t, 8> magic = kFileMagic;
  uint32_t version = kFormatVersion;
  uint32_t reserved = 0;
  /// Seeds the sums of chunk headers. Another trace, read by the traced program, then cannot pass for part of this one.
  uint64_t salt = 0;
  uint64_t sum = 0;
};
static_assert(sizeof(FileHeader) == 32);

enum class ChunkKind : uint16_t { Start = 1, End, Definitions, Recipes, Log, Heap };

enum ChunkFlags : uint16_t {
  kOptionalChunk = 1, // a reader that does not know the kind skips it
  kLastLog = 2,       // only the stream's StreamEnd says how many of the last ticks happened
};

inline constexpr uint32_t kChunkSync = 0x6b6863c5;
inline constexpr uint32_t kMaxBodyBytes = kMaxModuleBytes + 64;

struct ChunkHeader {
  uint32_t sync = kChunkSync;
  ChunkKind kind = ChunkKind::Start;
  uint16_t flags = 0;
  uint32_t bodyBytes = 0;
  /// How many batches of definitions the file holds up to and including this chunk. Each is written twice.
  uint32_t batches = 0;
  LogSpan span{}; // all of it for Log; `stream` and `epoch` for Heap
  uint64_t bodySum = 0;
  uint64_t headerSum = 0;
};
static_assert(sizeof(ChunkHeader) == 72);

enum StartFlags : uint32_t { kStartedPaused = 1, kOnlyEnd = 2 };

/// Trailing: the command, each argument ended by a zero byte.
struct StartBody {
  uint32_t flags = 0;
};

enum class EndReason : uint32_t { Finished, SizeLimit, WriteFailed };

struct EndBody {
  uint64_t offset = 0; // of its own chunk, which shows whether whole chunks have been taken out
  EndReason reason = EndReason::Finished;
  int32_t exitStatus = 0;
  uint32_t lostStreams = 0;
  uint32_t incompatiblePrograms = 0;
  uint32_t overwrittenStreams = 0; // the program's wild stores reached their buffers
  uint32_t runningProcesses = 0;   // that the recorder did not wait for
};
static_assert(sizeof(EndBody) == 32);

uint64_t sumOf(const FileHeader &header);
uint64_t sumOf(const ChunkHeader &header, uint64_t salt);
uint64_t sumOf(std::span<const uint8_t> body);

} // namespace memreel::format
