#include "analysis/finding.h"

#include "output/json.h"

namespace memreel::analysis {
namespace {

bool isSameLine(const SourceLocation &one, const SourceLocation &other) {
  return one.line == other.line && one.file == other.file && one.function == other.function;
}

} // namespace

double ratio(uint64_t part, uint64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

std::vector<const SourceLocation *> placesOf(const SourceLocation *first, const SourceLocation *second) {
  std::vector<const SourceLocation *> places;
  if (first)
    places.push_back(first);
  if (second && !(first && isSameLine(*first, *second)))
    places.push_back(second);
  return places;
}

bool anyNames(const std::vector<Finding> &findings, const SourceLocation &line, std::string_view analysis) {
  return std::ranges::any_of(findings, [&](const Finding &finding) {
    return (analysis.empty() || finding.analysis == analysis) &&
           std::ranges::any_of(finding.places, [&](const SourceLocation *place) { return isSameLine(*place, line); });
  });
}

std::string findingsText(const std::vector<Finding> &findings) {
  std::string text;
  for (const Finding &finding : findings)
    text +=
        '\n' + (finding.places.empty() ? paragraph(finding.text)
                                       : lineLabel(*finding.places.front()) + "\n  " + paragraph(finding.text, "  "));
  return text;
}

Json findingsJson(const std::vector<Finding> &findings) {
  Json list = Json::array();
  for (const Finding &finding : findings) {
    Json &json = list.emplace_back(finding.places.empty() ? Json::object() : locationJson(*finding.places.front()));
    json["kind"] = finding.kind;
    json["text"] = finding.text;
  }
  return list;
}

} // namespace memreel::analysis
