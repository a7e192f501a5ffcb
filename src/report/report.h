// Every analysis of a trace on one HTML page.
//
//   Report report(run, {shape});
//   run.feed(report.analyses());
//   report.conclude();
//   std::string html = report.page("trace.reel", 100);
#pragma once

#include "analysis/compare/comparison.h"
#include "report/error_list.h"

namespace memreel::report {

/// It points into the run, which must outlive it.
class Report {
public:
  Report(analysis::Run &run, const analysis::CacheOptions &cache);

  std::vector<analysis::Analysis *> analyses() const;
  /// Works out the results and ranks the findings, once the analyses have seen the trace.
  void conclude();
  /// Adds a section on what changed since an earlier trace. The profiles must outlive the report.
  void compareWith(std::string tracePath, std::vector<analysis::Comparison> comparisons);

  /// Under 10 MB whatever the trace, so tables may get fewer than `rows` rows.
  std::string page(const std::string &tracePath, size_t rows);
  // What the command prints once it has written the page.
  std::string summaryText(const std::string &pagePath, size_t pageBytes) const;
  std::string summaryJson(const std::string &tracePath, const std::string &pagePath, size_t pageBytes) const;

private:
  output::Json headingJson(const std::string &tracePath) const;
  output::Json tablesJson(size_t rows);
  output::Json sourcesJson(const output::Json &data);

  analysis::Run &run_;
  std::vector<std::unique_ptr<analysis::Section>> sections_;
  analysis::Overview overview_;
  std::vector<analysis::Finding> findings_;
  std::optional<ErrorList> errors_;
  std::string earlierPath_;
  std::vector<analysis::Comparison> comparisons_;
};

} // namespace memreel::report
