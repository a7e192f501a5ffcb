// Prints the accesses of a scan as lines, in order, from all cores.
#pragma once

#include "output/access_lines.h"
#include "scan/scan.h"

namespace memreel::output {

struct DumpOptions {
  LineFormat format = LineFormat::Text;
  const names::Names *names = nullptr; // null if they are not wanted
  bool withStacks = false;
};

struct DumpTotals {
  uint64_t written = 0;
  uint64_t leftOut = 0; // uncertain accesses, which log mode's text cannot mark
};

/// About how much text `write` gets at a time.
inline constexpr size_t kDumpBlockBytes = 192U << 10;

/// Calls `write` with whole lines and the number of accesses in them, from one thread at a time.
DumpTotals dump(const scan::Scan &scan, const DumpOptions &options,
                const std::function<void(std::string_view text, uint64_t accesses)> &write);

} // namespace memreel::output
