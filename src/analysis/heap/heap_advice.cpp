// Which rows of the heap deserve advice, and what it says.
#include "analysis/heap/heap_answer.h"

#include <fmt/core.h>

namespace memreel::analysis {
namespace {

constexpr size_t kRowsOfAKind = 2;
constexpr uint64_t kFewestShortLived = 1000;
/// From this size on, the C library tends to give a freed block's pages back to the kernel.
constexpr uint64_t kLargeBlockBytes = 128 << 10;
constexpr uint64_t kFewestRounds = 4;
/// A page fault, for each byte of its page.
constexpr double kCostOfFreshByte = 0.25;
// The report mentions a row only if it has this many blocks, or this many bytes.
constexpr uint64_t kFewestBlocksInReport = 10;
constexpr uint64_t kFewestBytesInReport = 16 << 10;
/// Idle memory costs no time. To rank it at all, a heap that is wholly idle counts as this share of the run's cost.
constexpr double kCostOfIdleHeap = 0.05;

struct AdviceKind {
  const char *name;
  const char *title;
  const char *text;                           // takes the amount, and kShortLife
  HeapAmount (*amountOf)(const HeapRow &row); // nothing if the advice does not apply to the row
  uint64_t (*wholeOf)(const HeapCounts &all); // a row needs a hundredth of this
  bool needsEveryAccess = true;
  bool countsBlocks = false; // or else bytes
  double costOfEach = 0;     // of those; zero if they only lie idle

  uint64_t weightOf(const HeapRow &row) const { return countsBlocks ? amountOf(row).blocks : amountOf(row).bytes; }
};

constexpr std::array<AdviceKind, 5> kKinds = {{
    {"never_freed", "Blocks from {} are never freed",
     "Still allocated at the end: {0}. `memreel errors --kind leak` tells whether anything still points to it.",
     [](const HeapRow &row) { return row.pool || row.library ? HeapAmount() : row.counts.neverFreed; },
     [](const HeapCounts &all) { return all.peak.bytes; }, false},
    {"never_used", "Blocks from {} are never used",
     "Never touched: {0}. Allocate on first use, unless an untraced library reaches it through another pointer.",
     [](const HeapRow &row) { return row.counts.neverUsed; },
     [](const HeapCounts &all) { return all.allocated.bytes; }},
    {"never_read", "Blocks from {} are written but never read",
     "Written, but never read: {0}. Do without it, unless an untraced library reaches it through another pointer.",
     [](const HeapRow &row) { return row.counts.neverRead; },
     [](const HeapCounts &all) { return all.allocated.bytes; }},
    {"short_lived", "Many blocks from {} are short-lived",
     "{0} are freed within {1} accesses. Keep one and use it again, reserve its size at once, or put it on the stack.",
     [](const HeapRow &row) {
       // The program cannot change how a library allocates for itself.
       const bool applies = !row.pool && !row.library && row.counts.shortLived >= kFewestShortLived;
       return HeapAmount{applies ? row.counts.shortLived : 0, 0};
     },
     [](const HeapCounts &all) { return all.allocated.blocks; }, true, true, kAllocationCost},
    {"large_temporaries", "Large blocks from {} are made and freed again and again",
     "{0} are made one after another. The allocator may give their pages back each time, so that each is a page fault "
     "when it is written. Keep one and use it again.",
     [](const HeapRow &row) {
       const auto &[blocks, bytes] = row.counts.allocated;
       const bool applies = !row.pool && !row.library && bytes >= blocks * kLargeBlockBytes &&
                            bytes >= kFewestRounds * row.counts.peak.bytes && row.counts.writtenBytes >= bytes / 2;
       return applies ? row.counts.allocated : HeapAmount();
     },
     [](const HeapCounts &all) { return all.allocated.bytes; }, false, false, kCostOfFreshByte},
}};

/// The worst first. A row needs a tenth of the worst one's weight.
std::vector<const HeapRow *> rowsFor(const AdviceKind &kind, const HeapResult &result) {
  std::vector<const HeapRow *> rows;
  if (result.isPartial && kind.needsEveryAccess)
    return rows;
  for (const HeapRow &row : result.rows)
    if (const uint64_t weight = kind.weightOf(row);
        row.namedAfter && weight != 0 && weight * 100 >= kind.wholeOf(result.total))
      rows.push_back(&row);
  std::ranges::sort(rows, {}, [&](const HeapRow *row) { return std::pair(~kind.weightOf(*row), row); });
  rows.resize(std::min(rows.size(), kRowsOfAKind));
  while (!rows.empty() && kind.weightOf(*rows.back()) * 10 < kind.weightOf(*rows.front()))
    rows.pop_back();
  return rows;
}

Finding findingOf(const AdviceKind &kind, const HeapRow &row, const HeapResult &result) {
  const HeapAmount amount = kind.amountOf(row);
  const HeapAmount &all = result.total.allocated;
  Finding finding{.kind = kind.name,
                  .text = fmt::format(fmt::runtime(kind.text),
                                      kind.countsBlocks ? counted(amount.blocks, "block") : amountText(amount),
                                      grouped(kShortLife)),
                  .share = ratio(kind.weightOf(row), kind.countsBlocks ? all.blocks : all.bytes),
                  .shareOf = kind.countsBlocks ? "allocations" : "bytes allocated"};
  if (result.by == GroupBy::Line || result.by == GroupBy::Stack) {
    finding.title = fmt::format(fmt::runtime(kind.title), functionAsCode(*row.namedAfter));
    finding.places = {row.namedAfter};
  } else {
    finding.text = heapRowLabel(row) + ": " + finding.text;
  }
  return finding;
}

} // namespace

std::vector<Finding> heapAdvice(const HeapResult &result) {
  std::vector<Finding> findings;
  for (const AdviceKind &kind : kKinds)
    for (const HeapRow *row : rowsFor(kind, result))
      findings.push_back(findingOf(kind, *row, result));
  return findings;
}

std::vector<Finding> mainHeapAdvice(const HeapResult &result, double runCost) {
  std::vector<Finding> findings;
  // Most programs leave blocks to the end, and the report lists the real leaks among its errors.
  for (const AdviceKind &kind : std::span(kKinds).subspan(1)) {
    const std::vector<const HeapRow *> rows = rowsFor(kind, result);
    if (rows.empty() || rows.front()->pool || anyNames(findings, *rows.front()->namedAfter))
      continue;
    const HeapAmount amount = kind.amountOf(*rows.front());
    if (amount.blocks < kFewestBlocksInReport && amount.bytes < kFewestBytesInReport)
      continue;
    Finding &finding = findings.emplace_back(findingOf(kind, *rows.front(), result));
    finding.cost = kind.costOfEach != 0 ? kind.costOfEach * static_cast<double>(kind.weightOf(*rows.front()))
                                        : kCostOfIdleHeap * finding.share * runCost;
  }
  return findings;
}

} // namespace memreel::analysis
