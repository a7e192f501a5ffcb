// Writes a trace in the format that another tool reads. (`export` is a keyword, hence the name of the namespace.)
//
//   const Request request{.format = findFormat("din"), .output = "trace.din"};
//   const Totals totals = write(trace, request, {print, warn});
#pragma once

#include "analysis/cache/cache_shape.h"
#include "scan/filter.h"
#include "scan/shard.h"

namespace memreel::exporting {

struct Job;

/// Each format defines one of these in its file under formats/, and has a row in the table of export.cpp.
struct Format {
  enum class Cache : uint8_t { OnRequest, ByDefault, Never };

  std::string_view name;
  void (*write)(Job &job);
  Cache cache = Cache::OnRequest; // whether it holds only the traffic between the last cache level and memory
  std::string_view whyNoCache{};  // each of these two starts an error message
  std::string_view whyNoShard{};  // empty if it can be sharded
  bool isFolder = false;
  /// With these, each thread has a file of its own in a folder, named by its number between the two. Unless the format
  /// is always a folder, a single thread is written as a plain file.
  std::string_view threadPrefix{};
  std::string_view threadSuffix{};
  bool isProfile = false; // it holds sums, not single accesses
  bool hasCycles = false;
  bool countsInstructions = false;
  bool marksUncertain = false;
  bool tellsProcessesApart = false; // of those with a record for each access
};

std::span<const Format *const> allFormats();
/// Null if there is none of that name.
const Format *findFormat(std::string_view name);

struct Request {
  const Format *format = nullptr;
  std::optional<std::string> output{};             // none for standard output
  scan::FilterOptions filters{};                   // with names resolved to addresses
  scan::FilterOptions givenFilters{};              // the same as the user gave them, to describe the export
  std::optional<analysis::HierarchyShape> cache{}; // only what gets past it is wanted
  scan::Shard shard{};
  double cyclesPerInstruction = 1;
  bool skipDamaged = false;
  unsigned jobs = 0;
};

struct Listener {
  std::function<void(std::string_view)> print; // takes the export itself, if it has no output path
  std::function<void(std::string_view)> warn;
  /// Told of the ticks that have been replayed, from any thread. May be empty.
  std::function<void(uint64_t)> advance{};
};

struct Totals {
  uint64_t accesses = 0;  // that passed the filters
  uint64_t uncertain = 0; // of those
  uint64_t reads = 0;     // after a cache, these two count lines that were fetched and written back
  uint64_t writes = 0;
  uint64_t failedEpochs = 0;
  uint64_t bytes = 0;
  std::optional<uint64_t> blocks;    // only of a heap profile
  std::optional<uint64_t> lastCycle; // only of a format with cycles
};

/// Throws Error if the export fails, and then leaves no file behind.
Totals write(const Trace &trace, const Request &request, const Listener &listener);

// What the command prints about an export that has an output path.
std::string summaryText(const Request &request, const Totals &totals);
std::string summaryJson(const Request &request, const Trace &trace, const Totals &totals);
/// "--l1 32768,8,64 --l2 none ...", which gives the same cache on any machine.
std::string cacheOptionsOf(const analysis::HierarchyShape &shape);

} // namespace memreel::exporting
