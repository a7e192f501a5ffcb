// The text of source files that have not changed since they were compiled.
#pragma once

#include "names/program.h"

namespace memreel::names {

/// Any thread may use it.
class Sources {
public:
  explicit Sources(const Program &program) : program_(program) {}

  std::optional<std::string> line(const SourceLocation &location);

private:
  std::vector<std::string> read(const SourceLocation &location) const;

  const Program &program_;
  std::mutex mutex_;
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> files_; // no lines if it is gone or changed
};

} // namespace memreel::names
