#include "guard/triage/pass_options.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace memreel::guard {
namespace {

constexpr size_t kMostPipelineTrials = 40;
constexpr size_t kMostLikely = 3;
// Enough of a word to match "sinking" with "sink" and "optimizer" with "optimization".
constexpr size_t kStemLetters = 4;
constexpr int kFirstWithOptDisable = 22;

using Stems = std::set<std::string>;

Stems stemsOf(std::string_view text) {
  Stems stems;
  std::string word;
  for (const unsigned char c : std::string(text) + " ") {
    if (std::isalnum(c)) {
      word += static_cast<char>(std::tolower(c));
    } else if (!word.empty()) {
      stems.insert(word.substr(0, kStemLetters));
      word.clear();
    }
  }
  return stems;
}

struct Switch {
  std::string option; // In the form that turns something off.
  Stems stems;
  double score = 0;
};

// The lines of --help-hidden look like "  --disable-lsr     - Disable Loop Strength Reduction Pass".
std::vector<Switch> switchesIn(std::string_view help) {
  std::vector<Switch> switches;
  for (const std::string_view line : splitLines(help)) {
    const std::string name(line.starts_with("  --") ? after(line, "--", " ") : "");
    const std::string description(after(line, " - "));
    const Stems stems = stemsOf(line);
    if (name.empty() || contains(name, "="))
      continue;
    if (contains(name, "disable") || name.starts_with("no-") || contains(name, "-no-") ||
        description.starts_with("Disable"))
      switches.push_back({"-" + name, stems});
    else if (stems.contains("enab") || stems.contains("run") || stems.contains("use"))
      switches.push_back({"-" + name + "=false", stems});
  }
  return switches;
}

// Best first. A rare word counts for more, and a word that the pass lacks counts a little against.
Words rankSwitches(std::vector<Switch> switches, const std::string &pass) {
  std::map<std::string, double> uses;
  for (const Switch &each : switches)
    for (const std::string &stem : each.stems)
      ++uses[stem];
  for (Switch &each : switches) {
    for (const std::string &stem : stemsOf(pass))
      each.score += each.stems.contains(stem) ? std::log(static_cast<double>(switches.size()) / uses[stem]) : 0;
    each.score /= std::pow(each.stems.size(), 0.25);
  }
  std::ranges::sort(switches, std::greater(), &Switch::score);
  Words options;
  for (const Switch &each : switches)
    if (each.score > 0 && options.size() < kMostPipelineTrials)
      options.push_back(each.option);
  return options;
}

} // namespace

PassOptions findPassOptions(Session &session, const Reproducer &reproducer, const std::string &triple,
                            const std::string &pass) {
  Reproducer base = reproducer;
  base.triple = triple;
  const Path empty = session.scratch() / "empty.ll";
  writeFile(empty, "");
  const auto runWith = [&](const Words &options) {
    Reproducer changed = base;
    changed.llvmOptions = changed.llvmOptions + options;
    return session.run(changed.command(empty));
  };
  // Empty if the compiler refuses the options.
  const auto pipelineWith = [&](const Words &options) {
    const Outcome outcome = runWith(options + Words{"-debug-pass=Structure"});
    std::multiset<std::string> passes;
    for (const std::string_view line : splitLines(outcome.succeeded() ? std::string_view(outcome.err) : ""))
      passes.emplace(trim(line));
    return passes;
  };

  Words candidates = rankSwitches(switchesIn(runWith({"--help-hidden"}).out), pass);
  if (const auto usual = pipelineWith({}); usual.contains(pass))
    for (const std::string &option : candidates)
      if (const auto changed = pipelineWith({option}); !changed.empty() && changed.count(pass) < usual.count(pass))
        return {option, {}};
  candidates.resize(std::min(candidates.size(), kMostLikely));
  // It skips any pass that is optional, but does not complain of a name that it does not know.
  if (base.compiler.major() >= kFirstWithOptDisable && !pass.empty())
    candidates.push_back("-opt-disable=" + pass);
  return {"", candidates};
}

} // namespace memreel::guard
