#include "cli/cache_options.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "output/text.h"
#include "report/data.h"
#include "report/page.h"
#include "support/output_file.h"

#include <filesystem>
#include <fmt/core.h>

namespace memreel::cli {
namespace {

constexpr size_t kDefaultRows = 100;

std::string summaryText(const std::vector<Finding> &findings, const std::string &path, size_t bytes) {
  std::string text;
  for (const Finding &finding : findings) {
    text += "- " + output::paragraph(output::printable(finding.title), "  ");
    for (const SourceLocation *place : finding.places)
      if (!place->file.empty())
        text += fmt::format("    {}:{}\n", output::printable(place->file), place->line);
  }
  return fmt::format("{}{}Wrote {} ({}). Open it in a browser.\n", text, text.empty() ? "" : "\n",
                     output::printable(path), output::byteSize(bytes));
}

int runReport(Arguments &arguments) {
  AnalysisOptions options;
  options.top = kDefaultRows;
  CacheShapeOptions shape;
  std::optional<std::string> given;
  bool causes = false;
  arguments.text("-o,--output", "FILE", "Write the page here, or with - to standard output (default: report.html)",
                 given);
  arguments.flag("--causes", causes, "Split misses into compulsory, capacity, conflict and coherence; slower");
  shape.addTo(arguments);
  shape.addTlbTo(arguments);
  addWarmUp(arguments, options);
  addAnalysisOptions(arguments, options);
  arguments.example("memreel report trace.reel -o report.html");
  arguments.parse();

  const std::string path = given.value_or("report.html");
  if (std::error_code ignored; std::filesystem::equivalent(path, options.reading.path, ignored))
    throw arguments.usageError("-o names the trace itself, so choose another path for the page");
  if (path == "-" && options.reading.json)
    throw arguments.usageError("the page and --json cannot share standard output, so give -o a file");
  const analysis::CacheOptions cacheOptions{shape.shape(), causes};
  AnalysisRun run(options);
  std::optional<support::OutputFile> file; // opened before the long work, which a bad path would waste
  if (path != "-")
    file.emplace(path, support::OutputFile::Readers::Usual); // a page holds none of the program's values

  Results results(run, cacheOptions);
  const std::vector<Finding> findings = findingsOf(results);
  const std::string page = reportPage(pageData(run, results, findings, options));
  if (!file) {
    print(page);
  } else {
    file->write(page);
    file->finish();
    if (options.reading.json)
      print(summaryJson(run, results, findings, path, page.size()));
    else if (file->isRegular())
      print(summaryText(findings, path, page.size()));
  }
  return run.summary().failures.empty() ? 0 : kNegativeAnswer;
}

const Registration kCommand({"report", Group::Analysis, 8, "Put all the analyses on one HTML page", runReport});

} // namespace
} // namespace memreel::cli
