#include "report/findings.h"

#include "output/cache_answer.h"
#include "output/heap_answer.h"
#include "output/layout_answer.h"
#include "output/reuse_answer.h"
#include "output/sharing_answer.h"
#include "output/text.h"
#include "output/top_answer.h"
#include "output/waste_answer.h"

#include <fmt/core.h>

namespace memreel::cli {
namespace {

using output::counted;
using output::percent;

constexpr size_t kMaxRanked = 7;
constexpr size_t kMaxOfAnAnalysis = 3;
// In accesses that hit.
constexpr double kMissCost = 10;
constexpr double kTransferCost = 30;
constexpr double kAllocationCost = 30;
// What is rarer, or has less of the memory time, is left to the tables.
constexpr uint64_t kFewestTimes = 1000;
constexpr double kLeastWeight = 0.01;
constexpr double kLeastWaste = 0.05; // of the bytes stored or loaded
// The C library keeps a few small blocks of its own, such as the buffer of printf.
constexpr uint64_t kFewestBlocks = 10;
constexpr uint64_t kFewestBytes = 16 << 10;

double ratio(uint64_t part, uint64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

std::string asCode(std::string_view name) { return fmt::format("`{}`", output::shortName(name)); }

std::string functionOf(const SourceLocation &line) {
  return line.function.empty() ? "unknown code" : asCode(line.function);
}

bool isSameLine(const SourceLocation &one, const SourceLocation &other) {
  return one.line == other.line && one.file == other.file && one.function == other.function;
}

/// Either may be null.
std::vector<const SourceLocation *> placesOf(const SourceLocation *one, const SourceLocation *other = nullptr) {
  std::vector<const SourceLocation *> places;
  if (one)
    places.push_back(one);
  if (other && !(one && isSameLine(*one, *other)))
    places.push_back(other);
  return places;
}

class Finder {
public:
  explicit Finder(const Results &results)
      : results_(results), accesses_(results.topByLine().total.accesses()),
        misses_(results.cacheByLine().total.l1().misses()) {}

  std::vector<Finding> all() {
    if (accesses_ == 0)
      return {};
    addCacheAdvice();
    addFarReuse();
    addFieldOrders();
    addSharing();
    addWaste();
    addHeap();
    // Each has its place in the list as a tie-break.
    std::vector<std::pair<double, size_t>> order;
    order.reserve(found_.size());
    for (const Finding &finding : found_)
      order.emplace_back(-finding.weight, order.size());
    std::ranges::sort(order);
    std::vector<Finding> ranked;
    for (const auto &[weight, index] : output::firstRows(order, kMaxRanked))
      ranked.push_back(found_[index]);
    found_ = std::move(ranked);
    addMostMisses();
    addBusiestLine();
    return std::move(found_);
  }

private:
  double weightOf(uint64_t count, double cost) const {
    return static_cast<double>(count) * cost /
           (static_cast<double>(accesses_) + kMissCost * static_cast<double>(misses_));
  }

  void addCacheAdvice() {
    constexpr std::array<std::pair<const char *, const char *>, 5> kKinds = {{
        {"loop_order", "The loops in {} are nested the slow way round"},
        {"stride", "A loop in {} uses little of each cache line"},
        {"scattered", "Accesses in {} jump about in memory"},
        {"conflict", "Data in {} competes for a few cache sets"},
        {"coherence", "Other threads keep taking the cache lines that {} uses"},
    }};
    const analysis::CacheResult &cache = results_.cacheByLine();
    for (const analysis::CacheAdvice &advice : output::firstRows(cache.advice, kMaxOfAnAnalysis)) {
      const auto [kind, title] = kKinds[static_cast<size_t>(advice.kind)];
      const uint64_t misses = advice.counts.l1().misses();
      found_.push_back({kind,
                        "cache",
                        fmt::format(fmt::runtime(title), functionOf(*advice.line)),
                        output::adviceText(advice, cache),
                        ratio(misses, misses_),
                        "L1 misses",
                        {advice.line},
                        weightOf(misses, kMissCost)});
    }
  }

  void addFarReuse() {
    const analysis::ReuseResult &reuse = results_.reuseByLine();
    for (const output::Finding &far : output::reuseFindings(reuse)) {
      const auto row = std::ranges::find(reuse.rows, far.line, [](const auto &each) { return each.group.location; });
      if (row != reuse.rows.end() && !isExplained(*far.line, "cache"))
        found_.push_back({std::string(far.kind),
                          "reuse",
                          fmt::format("Data in {} leaves the cache before it is used again", functionOf(*far.line)),
                          far.text,
                          ratio(row->counts.misses, reuse.total.misses),
                          "misses",
                          {far.line},
                          weightOf(row->counts.misses - row->counts.first, kMissCost)});
    }
  }

  void addFieldOrders() {
    size_t added = 0;
    for (const analysis::StructLayout &layout : results_.layout.structs) {
      if (!layout.suggestion || layout.suggestion->after.l1 + kFewestTimes > layout.suggestion->before.l1)
        continue;
      const uint64_t before = layout.suggestion->before.l1;
      const uint64_t saved = before - layout.suggestion->after.l1;
      if (weightOf(saved, kMissCost) < kLeastWeight || added++ >= kMaxOfAnAnalysis)
        continue;
      found_.push_back({"field_order", "layout",
                        fmt::format("The fields of {} would miss less in another order", asCode(layout.type->name)),
                        output::adviceText(layout), ratio(saved, before), "L1 misses", placesOf(layout.type->declared),
                        weightOf(saved, kMissCost)});
    }
  }

  /// False sharing is always worth a word. True sharing is mostly meant, so only if it is heavy.
  void addSharing() {
    for (const analysis::SharingPair &pair : output::firstRows(results_.sharing.pairs, kMaxOfAnAnalysis)) {
      const auto &[one, other] = pair.sides;
      const double weight = weightOf(pair.possibleTransfers, kTransferCost);
      if (!pair.isFalse && (pair.possibleTransfers < kFewestTimes || weight < 10 * kLeastWeight))
        continue;
      const std::string title = pair.isFalse ? fmt::format("False sharing: {} and {} lie in one cache line",
                                                           asCode(one.name), asCode(other.name))
                                             : fmt::format("Threads contend for {}", asCode(one.name));
      found_.push_back({pair.isFalse ? "false_sharing" : "true_sharing", "sharing", title,
                        output::sharingPairText(pair, results_.sharing),
                        std::min(1.0, ratio(pair.possibleTransfers, accesses_)), "accesses",
                        placesOf(one.line, other.line), weight});
    }
  }

  void addWaste() {
    constexpr std::array<std::array<const char *, 3>, analysis::kWasteKinds> kKinds = {{
        {"dead_store", "Stores in {} are never read", "bytes stored"},
        {"silent_store", "Stores in {} change nothing", "bytes stored"},
        {"repeated_load", "Loads in {} fetch the same values again", "bytes loaded"},
    }};
    for (size_t index = 0; index < kKinds.size(); ++index) {
      const auto [kind, title, whole] = kKinds[index];
      const analysis::WasteTable &table = results_.waste.tables[index];
      // What is unread at the end is mostly the program's output.
      const auto row = std::ranges::find_if(
          table.rows, [](const analysis::WasteRow &each) { return each.cause != analysis::WasteCause::Ended; });
      if (row == table.rows.end())
        continue;
      const double weight = weightOf(row->counts.accesses, 1);
      const double share = ratio(row->counts.bytes, table.all.bytes);
      if (row->counts.accesses >= kFewestTimes && weight >= kLeastWeight && share >= kLeastWaste)
        found_.push_back({kind, "waste", fmt::format(fmt::runtime(title), functionOf(*row->line)),
                          output::wasteRowText(static_cast<analysis::WasteKind>(index), *row), share, whole,
                          placesOf(row->line, row->other), weight});
    }
  }

  /// The first finding of each kind, which is about the row that has the most of it.
  void addHeap() {
    using analysis::HeapCounts;
    struct Kind {
      const char *name;
      const char *title;
      analysis::HeapAmount HeapCounts::*bytes; // null for blocks that are short-lived
    };
    constexpr std::array<Kind, 4> kKinds = {{
        {"never_freed", "Blocks from {} are never freed", &HeapCounts::neverFreed},
        {"never_used", "Blocks from {} are never used", &HeapCounts::neverUsed},
        {"never_read", "Blocks from {} are written but never read", &HeapCounts::neverRead},
        {"short_lived", "Many blocks from {} are short-lived", nullptr},
    }};
    const analysis::HeapResult &heap = results_.heap;
    const std::vector<output::Finding> advice = output::heapFindings(heap);
    for (const auto &[kind, title, bytes] : kKinds) {
      const auto first = std::ranges::find(advice, kind, &output::Finding::kind);
      if (first == advice.end() || !first->line)
        continue;
      analysis::HeapAmount most;
      for (const analysis::HeapRow &row : heap.rows) {
        const analysis::HeapAmount amount = bytes ? row.counts.*bytes : analysis::HeapAmount{row.counts.shortLived, 0};
        if (row.group.location == first->line && !row.pool &&
            std::tie(amount.bytes, amount.blocks) > std::tie(most.bytes, most.blocks))
          most = amount;
      }
      const analysis::HeapAmount &all = heap.total.allocated;
      const double share = bytes ? ratio(most.bytes, all.bytes) : ratio(most.blocks, all.blocks);
      // Idle memory costs no time, so its weight only keeps a large share of it in the list.
      const double weight = bytes ? 5 * kLeastWeight * share : weightOf(most.blocks, kAllocationCost);
      if ((most.blocks >= kFewestBlocks || most.bytes >= kFewestBytes) && !isExplained(*first->line, "heap"))
        found_.push_back({kind,
                          "heap",
                          fmt::format(fmt::runtime(title), functionOf(*first->line)),
                          first->text,
                          share,
                          bytes ? "bytes allocated" : "allocations",
                          {first->line},
                          weight});
    }
  }

  bool isExplained(const SourceLocation &line, std::string_view analysis) const {
    return std::ranges::any_of(found_, [&](const Finding &finding) {
      return finding.analysis == analysis &&
             std::ranges::any_of(finding.places, [&](const SourceLocation *place) { return isSameLine(*place, line); });
    });
  }

  void addMostMisses() {
    const analysis::CacheResult &cache = results_.cacheByLine();
    if (misses_ == 0 || isExplained(*cache.rows.front().group.location, "cache") ||
        isExplained(*cache.rows.front().group.location, "reuse"))
      return;
    const auto &[group, counts] = cache.rows.front();
    const uint64_t misses = counts.l1().misses();
    found_.push_back(
        {"most_misses",
         "cache",
         "The line with the most misses is in " + functionOf(*group.location),
         fmt::format("It misses L1 {}, which is {} of its lookups, and {} of the bytes that it fetches are used. The "
                     "whole run misses in {} of its lookups.",
                     counted(misses, "time"), percent(misses, counts.lookups),
                     percent(counts.usedBytes, misses * cache.options.shape.l1.line),
                     percent(misses_, cache.total.lookups)),
         ratio(misses, misses_),
         "L1 misses",
         {group.location}});
  }

  void addBusiestLine() {
    // Line 0 gathers whatever the optimiser merged in a function.
    const auto &rows = results_.topByLine().rows;
    const auto placed = std::ranges::find_if(rows, [](const auto &row) { return row.group.location->line != 0; });
    const auto &[group, counts] = placed == rows.end() ? rows.front() : *placed;
    const std::string pattern = output::patternText(counts);
    found_.push_back({"most_accesses",
                      "top",
                      "The busiest line is in " + functionOf(*group.location),
                      fmt::format("It makes {} and {}, of {} in all.{}", counted(counts.reads, "read"),
                                  counted(counts.writes, "write"), output::byteSize(counts.bytes()),
                                  pattern == "-" ? "" : " Their pattern: " + pattern + '.'),
                      ratio(counts.accesses(), accesses_),
                      "accesses",
                      {group.location}});
  }

  const Results &results_;
  uint64_t accesses_;
  uint64_t misses_;
  std::vector<Finding> found_;
};

} // namespace

std::vector<Finding> findingsOf(const Results &results) { return Finder(results).all(); }

} // namespace memreel::cli
