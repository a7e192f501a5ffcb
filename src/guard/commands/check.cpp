#include "guard/commands/ir_input.h"
#include "guard/commands/json.h"
#include "guard/host/basics.h"

#include <fmt/core.h>

#include <map>
#include <set>

namespace memreel::guard {
namespace {

struct Sighting {
  const Hit *hit;
  const CheckRun *run;
};

// What all configurations found at one line of one function, in the order of first appearance.
std::vector<std::vector<Sighting>> groupByPlace(const std::vector<CheckRun> &runs) {
  std::map<std::tuple<std::string, std::string, unsigned>, size_t> positions;
  std::vector<std::vector<Sighting>> places;
  for (const CheckRun &run : runs) {
    for (const Hit &hit : run.reply.hits) {
      const auto [entry, isNew] = positions.try_emplace({hit.function, hit.file, hit.line}, places.size());
      if (isNew)
        places.emplace_back();
      places[entry->second].push_back({&hit, &run});
    }
  }
  return places;
}

// Register numbers differ between configurations, so only the first one's instructions are shown.
void printPlace(const std::vector<Sighting> &place, size_t runCount) {
  const Hit &first = *place.front().hit;
  fmt::print("{}{}{}\n", first.line ? fmt::format("{}:{}: ", visible(first.file), first.line) : "",
             visible(first.function), first.demangled == first.function ? "" : " (" + visible(first.demangled) + ")");
  Words configurations;
  for (const auto &[hit, run] : place) {
    if (run == place.front().run)
      fmt::print("  {} is used twice in: {}\n", hit->doubledRegister, visible(hit->instruction));
    if (configurations.empty() || configurations.back() != run->name())
      configurations.push_back(run->name());
  }
  fmt::print("  with {}\n", configurations.size() == runCount && runCount > 1 ? "every configuration"
                                                                              : join(configurations, "\n       "));
}

void printText(const IrInput &input, const std::vector<CheckRun> &runs, size_t functionCount) {
  if (!input.facts.isAArch64)
    return fmt::print("{}\n", otherTargetNote(input));
  for (const std::vector<Sighting> &place : groupByPlace(runs))
    printPlace(place, runs.size());
  fmt::print("{}Tried for {} at -O{}:\n", functionCount ? "\n" : "", visible(input.facts.triple),
             runs.front().settings.level);
  for (const CheckRun &run : runs)
    fmt::print("  {:<48}{}\n", run.name(), run.reply ? counted(run.reply.hits.size(), "hit") : "failed");
  if (functionCount != 0)
    fmt::print("{} would hit the sink-and-fold bug. Run `memreel-guard probe` for your compiler's fix, or\n  {}\n",
               counted(functionCount, "function"),
               visible(quoteCommand({"memreel-guard", "fix", input.file.name, "-o", "fixed.ll"})));
  else if (std::ranges::all_of(runs, [](const CheckRun &run) { return bool(run.reply); }))
    fmt::print(
        "No function would hit the sink-and-fold bug.\nOther versions and options may select other instructions.\n");
}

nlohmann::ordered_json toJson(const IrInput &input, const std::vector<CheckRun> &runs,
                              const std::set<std::string> &functions) {
  using Json = nlohmann::ordered_json;
  Json configurations = Json::array(), hits = Json::array();
  for (const CheckRun &run : runs) {
    const Json configuration{{"llvm", run.llvm},
                             {"selector", run.selector()},
                             {"level", run.settings.level},
                             {"optimized", run.settings.optimizeFirst},
                             {"error", run.reply ? Json() : Json(run.reply.error)}};
    for (const Hit &hit : run.reply.hits)
      hits.push_back({{"function", hit.function},
                      {"file", hit.line ? Json(hit.file) : Json()},
                      {"line", hit.line ? Json(hit.line) : Json()},
                      {"instruction", hit.instruction},
                      {"register", hit.doubledRegister},
                      {"configuration", configurations.size()}});
    configurations.push_back(configuration);
  }
  return {{"triple", input.facts.triple}, {"functions", functions}, {"hits", hits}, {"configurations", configurations}};
}

} // namespace

int runCheck(const IrOptions &options, bool json) {
  const TemporaryFolder scratch;
  const IrInput input = openInput(options, scratch);
  const auto runs = input.facts.isAArch64 ? checkAll(input.file, input.readers, options) : std::vector<CheckRun>();
  std::set<std::string> functions;
  std::string problem;
  for (const CheckRun &run : runs) {
    for (const Hit &hit : run.reply.hits)
      functions.insert(hit.function);
    if (!run.reply && problem.empty())
      problem = run.reply.error + (run.reply.crashed ? ". That is another bug; `memreel-guard triage` reduces it" : "");
  }
  json ? printJson(toJson(input, runs, functions)) : printText(input, runs, functions.size());
  if (!problem.empty())
    throw Failure("the check is incomplete: " + problem, functions.empty() ? kExitBadInput : kExitNegative);
  return functions.empty() ? 0 : kExitNegative;
}

} // namespace memreel::guard
