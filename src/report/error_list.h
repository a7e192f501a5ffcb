// The report's list of memory errors and races, from the checker of `memreel errors`.
#pragma once

#include "analysis/section.h"
#include "errors/find_errors.h"

namespace memreel::report {

class ErrorList {
public:
  /// Runs the checker, unless the trace is too old or its heap too large; `gaps` then says so.
  ErrorList(analysis::Run &run, const analysis::Overview &overview);

  /// What report/page/data.d.ts describes.
  output::Json json(const std::string &tracePath) const;
  /// A line for each of the first few.
  std::string text() const;
  std::vector<const SourceLocation *> places() const;

private:
  const names::Names &names_;
  errors::Verdict verdict_;
  bool isChecked_ = false;
};

} // namespace memreel::report
