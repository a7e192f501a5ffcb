// Chooses the source lines that a page holds, and puts their counts beside them.
#pragma once

#include "analysis/section.h"

#include <map>

namespace memreel::report {

class SourceListing {
public:
  SourceListing(const names::Names &names, const analysis::Overview &overview, size_t budget);

  /// Makes its file one that `mention` can find, though no access was counted in it.
  void know(const SourceLocation *location);
  /// Takes each line that `json` names by `file` and `line`, with those around it. Earlier calls get the room first.
  void mention(const output::Json &json);
  /// Spends the rest of the room on the busiest lines, and then on whole files. The busiest file comes first.
  output::Json finish();

private:
  using Counts = std::array<uint64_t, 4>; // reads, writes, L1 misses, LL misses
  struct File {
    SourceLocation sample;
    bool readable = false;
    uint64_t accesses = 0;
    std::map<uint32_t, Counts> counts;
    std::map<uint32_t, std::string> taken;
  };

  void add(const analysis::LineCounts &counts);
  File &fileOf(const SourceLocation &location);
  std::optional<std::string> textOf(const File &file, uint32_t line) const;
  /// False if the file has no such line, or the page no room.
  bool take(File &file, uint32_t line);
  void takeAround(File &file, uint32_t line);
  output::Json fileJson(const File &file) const;

  const names::Names &names_;
  const analysis::Overview &overview_;
  size_t room_;
  std::map<std::pair<std::string_view, std::string_view>, File> files_; // by name and folder
};

} // namespace memreel::report
