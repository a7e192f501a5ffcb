#include "report/error_list.h"

#include "analysis/caveats.h"
#include "errors/answer/answer.h"
#include "errors/moments.h"
#include "output/json.h"

#include <fmt/core.h>

namespace memreel::report {
namespace {

using output::Json;

constexpr size_t kMostInPage = 50;
constexpr size_t kMostInText = 5;
/// The checker takes several times as much, beside what the analyses hold.
constexpr uint64_t kLargestCheckedHeap = 96U << 20;

SourceLocation lineOf(const errors::Finding &error) {
  const SourceLocation *line = errors::leadingFrame(error.at);
  return line ? *line : SourceLocation();
}

} // namespace

ErrorList::ErrorList(analysis::Run &run, const analysis::Overview &overview) : names_(run.names()) {
  if (!analysis::knowsLibraryCalls(run.trace())) {
    verdict_.gaps = {
        "An earlier release recorded this trace, so it was not checked. Rebuild the program and record it again."};
  } else if (overview.peakHeapBytes > kLargestCheckedHeap) {
    verdict_.gaps = {"To limit its memory, the report did not check a heap of this size. `memreel errors` does."};
  } else {
    verdict_ = errors::findErrors(names_, {.jobs = run.options().jobs});
    isChecked_ = true;
  }
}

Json ErrorList::json(const std::string &tracePath) const {
  Json list = Json::array();
  for (const errors::Finding &error : output::firstRows(verdict_.errors, kMostInPage))
    list.push_back({{"kind", errors::nameOf(error.kind)},
                    {"title", errors::titleOf(error.kind)},
                    {"count", error.count},
                    {"description", error.description},
                    {"place", output::locationJson(lineOf(error))},
                    {"next", errors::nextCommand({names_, verdict_, {}, tracePath}, error)}});
  return {{"checked", isChecked_},
          {"rows", std::move(list)},
          {"row_count", verdict_.errors.size()},
          {"possible", verdict_.possible.size()},
          {"gaps", output::firstRows(verdict_.gaps, kMostInText)}};
}

std::string ErrorList::text() const {
  std::string text;
  for (const errors::Finding &error : output::firstRows(verdict_.errors, kMostInText))
    text += fmt::format("- Error: {} in {}\n", errors::titleOf(error.kind), output::lineLabel(lineOf(error)));
  if (verdict_.errors.size() > kMostInText)
    text += fmt::format("- And {}; `memreel errors` lists them.\n",
                        output::counted(verdict_.errors.size() - kMostInText, "more error"));
  return text;
}

std::vector<const SourceLocation *> ErrorList::places() const {
  std::vector<const SourceLocation *> places;
  for (const errors::Finding &error : output::firstRows(verdict_.errors, kMostInPage))
    places.push_back(errors::leadingFrame(error.at));
  return places;
}

} // namespace memreel::report
