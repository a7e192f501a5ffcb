#include "output/untraced_calls.h"

#include "output/places.h"
#include "output/text.h"

#include <fmt/core.h>

namespace memreel::output {

std::string doubtText(const names::Place &place, const query::UntracedCall &call) {
  const query::Span &first = call.bytes.front();
  const std::string more = call.bytes.size() > 1 ? " and " + counted(call.bytes.size() - 1, "other part") : "";
  return fmt::format("{} was given a pointer to it, and may have changed {}{} unseen", printable(call.describe()),
                     first.size == place.size ? placeName(place) : partName(place, first), more);
}

std::string doubtLines(const std::vector<std::string> &sentences) {
  constexpr size_t kMostLines = 4;
  std::string text;
  for (size_t i = 0; i < std::min(sentences.size(), kMostLines); ++i)
    text += fmt::format("{}{}.\n", i == 0 ? "\nBut " : "And ", sentences[i]);
  if (sentences.size() > kMostLines)
    text += fmt::format("... and {}; --json lists them\n", counted(sentences.size() - kMostLines, "more call"));
  return text;
}

Json callJson(const query::UntracedCall &call) {
  return {{"callee", call.callee.empty() ? Json() : Json(call.callee)},
          {"pos", call.start.position().toString()},
          {"thread", call.thread},
          {"function", call.location->function},
          {"file", call.location->file},
          {"line", call.location->line}};
}

void addDoubt(Json &answer, const query::UntracedCall &call) {
  for (const query::Span &bytes : call.bytes)
    answer["doubted"].push_back(
        {{"addr", fmt::format("{:#x}", bytes.address)}, {"size", bytes.size}, {"call", callJson(call)}});
}

} // namespace memreel::output
