// What `memreel export` was asked for.
#pragma once

#include "analysis/cache/cache_shape.h"
#include "cli/reading.h"
#include "query/shard.h"

namespace memreel::cli {

inline constexpr const char *kExportSummary = "Write a trace for a simulator, a profile viewer, SQL or Spark";

enum class ExportFormat : uint8_t { Din, Lackey, Ramulator2, Dramsim3, Callgrind, Dhat, Parquet };
std::string_view nameOf(ExportFormat format);

struct ExportRequest {
  ReadingOptions reading;
  query::FilterOptions filters;
  ExportFormat format = ExportFormat::Din;
  std::optional<std::string> output;             // none for standard output
  std::optional<analysis::HierarchyShape> cache; // only what gets past it is wanted
  query::Shard shard;
  double cyclesPerInstruction = 1;
  bool skipDamaged = false;
};

/// Throws Error for options that do not go together.
ExportRequest parseExport(Arguments &arguments);
/// "--l1 32768,8,64 --l2 none ...", which gives the same cache on any machine.
std::string cacheOptionsOf(const analysis::HierarchyShape &shape);

} // namespace memreel::cli
