#include "report/notices.h"

#include "output/text.h"

#include <cctype>
#include <fmt/core.h>

namespace memreel::report {
namespace {

using output::counted;

constexpr size_t kMaxOfAKind = 5;

/// Makes sentences of warnings.
void addSome(std::vector<std::string> &notices, const std::vector<std::string> &warnings, std::string_view ending) {
  for (std::string warning : output::firstRows(warnings, kMaxOfAKind)) {
    warning[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(warning[0])));
    notices.push_back(warning.append(warning.ends_with('.') ? "" : ".").append(ending));
  }
  if (warnings.size() > kMaxOfAKind)
    notices.push_back(
        fmt::format("And {} more like that; `memreel verify` lists them.", warnings.size() - kMaxOfAKind));
}

std::string whyNoAccesses(const analysis::Run &run) {
  const analysis::RunOptions &options = run.options();
  const uint64_t seen = run.summary().seen;
  if (options.warmUp && seen != 0 && seen <= *options.warmUp)
    return fmt::format("The warm-up takes all {}. Shorten it.", counted(seen, "access", "accesses"));
  if (!options.filters.selectsAll())
    return "No access passes the filters. Try fewer of them.";
  if (!run.isComplete())
    return "The trace holds no accesses that can be read.";
  if (run.trace().recording().startedPaused)
    return "The trace holds no accesses. Recording started paused, so check that the program turns it on.";
  return "The trace holds no accesses. Build the program with `memreel-cc` or `memreel-c++`, and record it again.";
}

void addMissingDebugInfo(std::vector<std::string> &notices, const analysis::Overview &overview) {
  uint64_t unplaced = 0;
  for (const analysis::LineCounts &counts : overview.accessesByLine)
    unplaced += counts.line->file.empty() ? counts.reads + counts.writes : 0;
  const uint64_t all = overview.accesses;
  if (unplaced == all)
    notices.emplace_back("The program has no debug information, so source lines, variables and struct fields are "
                         "missing. Build it with `-g`, and record it again.");
  else if (unplaced > all / 100)
    notices.push_back(fmt::format("{} of the accesses are in code without debug information, so their source lines "
                                  "are missing. Build all of the program with `-g`.",
                                  output::percent(unplaced, all)));
}

} // namespace

std::vector<std::string> noticesOf(const analysis::Run &run, const analysis::Overview &overview) {
  const analysis::RunSummary &summary = run.summary();
  std::vector<std::string> notices;
  if (summary.counted == 0)
    notices.push_back(whyNoAccesses(run));
  else
    addMissingDebugInfo(notices, overview);
  addSome(notices, run.trace().gaps(), "");
  addSome(notices, summary.failures, " The counts lack the rest of that epoch.");
  if (run.trace().recording().onlyEnd)
    notices.emplace_back("The trace holds only the end of the run, since it was recorded with `--last`.");
  if (summary.uncertain != 0)
    notices.push_back(fmt::format("The counts include {} that may not have happened, as a thread was stopped abruptly.",
                                  counted(summary.uncertain, "access", "accesses")));
  return notices;
}

} // namespace memreel::report
