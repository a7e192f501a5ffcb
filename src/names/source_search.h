// Where to look for the source files that a trace names.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace memreel::names {

struct SourceSearch {
  /// A path that starts with the folder `from` is tried with `to` in its place.
  struct Replacement {
    std::string from;
    std::string to;
  };
  std::vector<Replacement> replacements;
  /// A project that has moved is sought in these folders and their parents.
  std::vector<std::string> folders{"."};
  /// Called once for each file that cannot be shown, with a sentence that says why.
  std::function<void(const std::string &)> onMissing = [](const std::string &) {};
};

} // namespace memreel::names
