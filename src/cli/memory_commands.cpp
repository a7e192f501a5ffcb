// reuse, sharing, waste and heap.
#include "analysis/cache/cache_shape.h"
#include "analysis/heap/heap_answer.h"
#include "analysis/reuse/reuse_answer.h"
#include "analysis/sharing/sharing_answer.h"
#include "analysis/waste/waste_answer.h"
#include "cli/analysing.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "output/json.h"
#include "output/text.h"
#include "support/numbers.h"

#include <bit>
#include <fmt/core.h>

namespace memreel::cli {
namespace {

constexpr uint64_t kLeastMemory = 64 << 10;

void addLineSize(Arguments &arguments, uint32_t &lineBytes, uint64_t least, uint64_t greatest) {
  arguments.option("--line-size", "SIZE", fmt::format("The size of a cache line (default: {})", lineBytes),
                   fmt::format("a power of two from {} to {}", least, greatest),
                   [&lineBytes, least, greatest](const std::string &text) {
                     const uint64_t bytes = support::parseSize(text).value_or(0);
                     lineBytes = bytes;
                     return std::has_single_bit(bytes) && bytes >= least && bytes <= greatest;
                   });
}

void addMaxMemory(Arguments &arguments, uint64_t &bytes) {
  arguments.option(
      "--max-memory", "SIZE",
      fmt::format("Follow no further memory once this much is in use (default: {})", output::byteSize(bytes)),
      "a size of at least 64K, such as 4G",
      [&bytes](const std::string &text) { return (bytes = support::parseSize(text).value_or(0)) >= kLeastMemory; });
}

int runReuse(Arguments &arguments) {
  AnalysisOptions options;
  analysis::ReuseOptions reuseOptions;
  std::optional<uint64_t> cacheBytes;
  addGrouping(arguments, options);
  arguments.option("--cache-size", "SIZE", "Rank by the misses in a cache of this size (default: this machine's L1)",
                   "a size such as 256K",
                   [&](const std::string &text) { return (cacheBytes = support::parseSize(text)).value_or(0) != 0; });
  addLineSize(arguments, reuseOptions.lineBytes, 1, 1 << 30);
  addWarmUp(arguments, options);
  addAnalysisOptions(arguments, options);
  arguments.example("memreel reuse trace.reel --by object --cache-size 1M");
  arguments.parse();

  const uint64_t line = reuseOptions.lineBytes;
  reuseOptions.cacheBytes = cacheBytes.value_or(std::max(analysis::hostShape().l1.size / line, uint64_t{1}) * line);
  if (reuseOptions.cacheBytes % line != 0)
    throw arguments.usageError(fmt::format("--cache-size must be a multiple of the line size, which is {}", line));
  AnalysisRun run(options);
  analysis::Reuse reuse(reuseOptions);
  run.feed({&reuse});
  const analysis::ReuseResult result = reuse.result(run.grouping());
  return options.reading.json ? run.answer(analysis::reuseJson(result, options.top))
                              : run.answer(analysis::reuseText(result, options.top));
}

int runSharing(Arguments &arguments) {
  AnalysisOptions options;
  options.by = analysis::GroupBy::Field;
  analysis::SharingOptions sharingOptions;
  addGrouping(arguments, options);
  arguments.number("--min-transfers",
                   fmt::format("List pairs with N or more possible transfers (default: {})", sharingOptions.least), 1,
                   UINT64_MAX, [&](uint64_t least) { sharingOptions.least = least; });
  addLineSize(arguments, sharingOptions.lineBytes, 16, 64);
  addMaxMemory(arguments, sharingOptions.maxMemory);
  addAnalysisOptions(arguments, options);
  arguments.example("memreel sharing trace.reel --by line");
  arguments.parse();

  AnalysisRun run(options);
  analysis::Sharing sharing(run.run(), sharingOptions);
  run.feed({&sharing});
  const analysis::SharingResult result = sharing.result(run.grouping());
  return options.reading.json
             ? run.answer(analysis::sharingJson(result, options.top))
             : run.answer(run.summary().counted == 0 ? "" : analysis::sharingText(result, options.top));
}

int runWaste(Arguments &arguments) {
  AnalysisOptions options;
  options.top = 5;
  analysis::WasteOptions wasteOptions;
  addGrouping(arguments, options);
  addMaxMemory(arguments, wasteOptions.maxMemory);
  addAnalysisOptions(arguments, options);
  arguments.example("memreel waste trace.reel --by field --writes");
  arguments.parse();

  AnalysisRun run(options);
  analysis::Waste waste(run.run(), wasteOptions);
  run.feed({&waste});
  const analysis::WasteResult result = waste.result(run.grouping());
  return options.reading.json ? run.answer(analysis::wasteJson(result, options.top))
                              : run.answer(analysis::wasteText(result, options.top));
}

int runHeap(Arguments &arguments) {
  AnalysisOptions options;
  options.by = analysis::GroupBy::Stack;
  analysis::HeapOrder order{};
  addGrouping(arguments, options);
  addSorting(arguments, {"bytes", "blocks", "peak", "unfreed", "unused"},
             [&](size_t index) { order = static_cast<analysis::HeapOrder>(index); });
  addAnalysisOptions(arguments, options);
  arguments.example("memreel heap trace.reel --by line --sort peak");
  arguments.parse();

  analysis::HeapOptions heapOptions{options.by, options.run.filters};
  options.run.filters = analysis::heapAccessFilters(heapOptions.blocks);
  options.by = analysis::GroupBy::Line; // blocks have their stacks and names anyway, and accesses need none

  AnalysisRun run(options);
  heapOptions.blocks = resolveFilters(run.trace(), options.reading, heapOptions.blocks);
  analysis::Heap heap(run.run(), heapOptions);
  run.feed({&heap});
  const analysis::HeapResult result = heap.result(order);
  options.reading.json ? run.answer(analysis::heapJson(result, options.top))
                       : run.answer(analysis::heapText(result, options.top));
  if (result.rows.empty())
    say(heapOptions.blocks.selectsAll()
            ? "the trace holds no allocations; a program with its own allocator must call memreel_allocated"
            : "no allocation passes the filters; they choose blocks by where and when they were allocated");
  return result.rows.empty() || !run.summary().failures.empty() ? kNegativeAnswer : 0;
}

const Registration kReuse({"reuse", Group::Analysis, 3,
                           "Show reuse distances, misses for every cache size, and the working set", runReuse});
const Registration kSharing({"sharing", Group::Analysis, 4,
                             "Find cache lines that move between threads, and false sharing", runSharing});
const Registration kWaste({"waste", Group::Analysis, 6,
                           "Find stores never read, stores that change nothing, and repeated loads", runWaste});
const Registration kHeap({"heap", Group::Analysis, 7,
                          "Show who allocates, for how long, and what is never used or freed", runHeap});

} // namespace
} // namespace memreel::cli
