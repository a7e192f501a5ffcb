#include "cli/analysing.h"

#include "cli/commands.h"
#include "cli/console.h"
#include "output/json.h"
#include "output/text.h"
#include "support/numbers.h"
#include "support/text.h"

#include <fmt/core.h>

namespace memreel::cli {
namespace {

constexpr size_t kMaxWarnings = 5;

analysis::RunOptions replayOptions(const Trace &trace, const AnalysisOptions &options) {
  analysis::RunOptions replay = options.run;
  replay.needs = replay.needs | needsOf(options.by);
  replay.jobs = options.reading.jobs;
  replay.filters = resolveFilters(trace, options.reading, replay.filters);
  return replay;
}

bool anyHasFile(const analysis::Contexts &contexts) {
  for (uint32_t id = 0; id < contexts.size(); ++id)
    if (!contexts[id].line->file.empty())
      return true;
  return false;
}

} // namespace

void addAnalysisOptions(Arguments &arguments, AnalysisOptions &options) {
  addReadingOptions(arguments, options.reading);
  arguments.option("--top", "N", fmt::format("List this many rows, or all (default: {})", options.top),
                   "a number or all", [&](const std::string &text) {
                     const std::optional<uint64_t> count = text == "all" ? SIZE_MAX : support::parseNumber(text);
                     options.top = count.value_or(0);
                     return count.has_value();
                   });
  arguments.flag("--innermost", options.run.innermost,
                 "Charge code in system headers to its own lines, not to the line that called it");
  arguments.option("--alloc-fn", "GLOB", "Name heap blocks after the callers of these functions; repeatable",
                   "a function's name", [&](const std::string &glob) {
                     options.run.allocators.push_back(glob);
                     return !glob.empty();
                   });
  addFilters(arguments, options.run.filters);
}

void addGrouping(Arguments &arguments, AnalysisOptions &options) {
  constexpr const char *kChoices = "line, function, stack, object or field";
  arguments.option("--by", "WHAT", fmt::format("A row for each {} (default: {})", kChoices, nameOf(options.by)),
                   kChoices, [&](const std::string &text) {
                     const std::optional<analysis::GroupBy> by = analysis::parseGroupBy(text);
                     options.by = by.value_or(options.by);
                     return by.has_value();
                   });
}

void addWarmUp(Arguments &arguments, AnalysisOptions &options) {
  arguments.number(
      "--warm-up",
      "Start cold at --from, and simulate N accesses before counting (default: simulate all before --from)", 0,
      UINT64_MAX, [&](uint64_t count) { options.run.warmUp = count; });
}

void addSorting(Arguments &arguments, std::vector<std::string> names, const std::function<void(size_t)> &take) {
  const std::string choices = support::inWords(names, "or");
  const std::string help = fmt::format("Rank by {} (default: {})", choices, names.front());
  arguments.option("--sort", "WHAT", help, choices, [names = std::move(names), take](const std::string &text) {
    const auto found = std::ranges::find(names, text);
    if (found != names.end())
      take(found - names.begin());
    return found != names.end();
  });
}

AnalysisRun::AnalysisRun(const AnalysisOptions &options)
    : trace_(openTrace(options.reading)), run_(trace_, replayOptions(trace_, options)), by_(options.by) {}

void AnalysisRun::feed(const std::vector<analysis::Analysis *> &analyses, const std::string &label) {
  {
    Progress progress(label, query::countTicks(trace_));
    run_.feed(analyses, [&](uint64_t ticks) { progress.advance(ticks); });
  }
  if (std::exchange(warned_, true))
    return;
  const std::vector<std::string> &failures = summary().failures;
  for (size_t i = 0; i < std::min(failures.size(), kMaxWarnings); ++i)
    warn(failures[i] + "; the counts lack the rest of that epoch, and may be wrong just before that");
  if (failures.size() > kMaxWarnings)
    warn(fmt::format("and {} more failures", failures.size() - kMaxWarnings));
  if (summary().uncertain != 0)
    warn(fmt::format("the counts include {} that may not have happened, as a thread was stopped abruptly",
                     output::counted(summary().uncertain, "access", "accesses")));
  if (trace_.processes().size() > analysis::kAddressSpaces)
    warn(fmt::format("the analyses tell only {} processes apart, so later ones seem to share memory with earlier ones; "
                     "narrow the run with --from and --to",
                     output::grouped(analysis::kAddressSpaces)));
  if (summary().counted != 0 && !anyHasFile(run_.contexts()))
    warn("the program has no debug information, so lines, variables and fields are unknown; build it with -g");

  const analysis::RunOptions &options = run_.options();
  if (summary().counted != 0)
    return;
  if (options.warmUp && summary().seen != 0 && summary().seen <= *options.warmUp)
    say(fmt::format("the warm-up takes all {}; shorten it", output::counted(summary().seen, "access", "accesses")));
  else if (!options.filters.selectsAll())
    say("no access passes the filters; try fewer of them, or see what there is with `memreel top`");
  else
    say("the trace holds no accesses; build the program with memreel-cc, and see `memreel info`");
}

int AnalysisRun::status() const { return summary().counted == 0 || !summary().failures.empty() ? kNegativeAnswer : 0; }

int AnalysisRun::answer(const std::string &text) const {
  print(text);
  return status();
}

int AnalysisRun::answer(output::Json json) const {
  json["complete"] = complete();
  return answer(output::toText(json));
}

} // namespace memreel::cli
