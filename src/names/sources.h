// The text of source files. A file is only shown if it is byte for byte the one that was compiled.
#pragma once

#include "names/program.h"
#include "names/source_search.h"

namespace memreel::names {

/// Any thread may use it.
class SourceFiles {
public:
  SourceFiles(const Program &program, const SourceSearch &search) : program_(program), search_(search) {}

  std::optional<std::string> line(const SourceLocation &location);

private:
  /// No lines if the file is gone or has changed.
  std::vector<std::string> read(const SourceLocation &location) const;

  const Program &program_;
  const SourceSearch &search_;
  std::mutex mutex_;
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> files_; // by directory and name
};

} // namespace memreel::names
