// Rules that hide errors which a team knows of. A file has one on each line:
//
//   # fixed upstream
//   race: stats_add
//   leak, overflow: third_party/*
#pragma once

#include "errors/error.h"

namespace memreel::errors {

/// "use_after_free, race", in any case and with hyphens or underscores; `*` is all. Nothing if a word is no kind.
std::optional<Kinds> parseKinds(std::string_view list);
/// "overflow, use_after_free, ...".
std::string listOfKinds();

struct Suppression {
  Kinds kinds;
  std::string pattern;
  std::string file;
  size_t line = 0;

  /// Whether the pattern fits the variable concerned, or a function or file in one of the finding's stacks.
  bool matches(const Finding &finding) const;
};

/// Throws Error, which names the line that is no rule.
std::vector<Suppression> readSuppressions(const std::string &path);

} // namespace memreel::errors
