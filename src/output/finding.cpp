#include "output/finding.h"

#include "output/json.h"
#include "output/text.h"

#include <cmath>

namespace memreel::output {

std::string findingsText(const std::vector<Finding> &findings) {
  std::string text;
  for (const Finding &finding : findings)
    text += '\n' + (finding.line ? lineLabel(*finding.line) + "\n  " + paragraph(finding.text, "  ")
                                 : paragraph(finding.text));
  return text;
}

Json findingsJson(const std::vector<Finding> &findings) {
  Json list = Json::array();
  for (const Finding &finding : findings) {
    Json &json = list.emplace_back(finding.line ? locationJson(*finding.line) : Json::object());
    json["kind"] = finding.kind;
    json["text"] = finding.text;
  }
  return list;
}

std::string unfollowedText(uint64_t accesses) {
  if (accesses == 0)
    return {};
  return '\n' + paragraph("The counts are too low: " + counted(accesses, "access", "accesses") +
                          " went to memory that there was no room to follow. Give a greater --max-memory.");
}

std::string bar(uint64_t part, uint64_t whole) {
  constexpr double kWidth = 20;
  std::string marks(whole == 0 ? 0 : std::lround(kWidth * static_cast<double>(part) / static_cast<double>(whole)), '#');
  return marks;
}

} // namespace memreel::output
