// The answer of `memreel errors`, as text, JSON and SARIF.
#pragma once

#include "errors/find_errors.h"

namespace memreel::errors {

struct Answer {
  const names::Names &names;
  const Verdict &verdict;
  std::span<const Suppression> suppressions;
  std::string tracePath; // for the commands that it suggests; empty if the trace is not kept
};

struct TextOptions {
  uint64_t limit = 20;        // of the errors that are shown in full; the others get a line each
  bool showsPossible = false; // in full
};

std::string textOf(const Answer &answer, const TextOptions &options);
std::string jsonOf(const Answer &answer);
/// SARIF 2.1.0. Files under the working directory have paths relative to it, as code scanning wants them.
std::string sarifOf(const Answer &answer);

// The wording that all three share, in wording.cpp.
/// What the related moment's code did: "allocated".
std::string phraseOf(const Related &related);
/// The command that tells more of a finding. Empty if there is none.
std::string nextCommand(const Answer &answer, const Finding &finding);

} // namespace memreel::errors
