#include "output/json.h"

#include "errors/answer/answer.h"
#include "errors/moments.h"
#include "output/places.h"

namespace memreel::errors {
namespace {

using output::Json;

/// The line is the user's own, where the stack has one. The stack starts further in.
void addMoment(Json &json, const Trace &trace, const Moment &moment) {
  const Stream *stream = streamOf(trace, moment);
  const SourceLocation *lead = leadingFrame(moment);
  json["pos"] = stream ? Json(moment.position->toString()) : Json();
  json["pid"] = stream ? Json(stream->pid) : Json();
  json["thread"] = stream ? Json(stream->thread) : Json();
  json["function"] = lead ? Json(lead->function) : Json();
  json["file"] = lead ? Json(lead->file) : Json();
  json["line"] = lead ? Json(lead->line) : Json();
  json["column"] = lead ? Json(lead->column) : Json();
  output::addStack(json, moment.stack);
}

Json placeOrNull(const Trace &trace, const std::optional<names::Place> &place) {
  return place ? output::placeJson(trace, *place) : Json();
}

Json findingJson(const Answer &answer, const Finding &finding) {
  const Trace &trace = answer.names.trace();
  Json json{{"kind", nameOf(finding.kind)}, {"count", finding.count}, {"description", finding.description}};
  if (finding.bytes)
    json["bytes"] = *finding.bytes;
  if (!finding.isCertain())
    json["doubt"] = finding.doubt;
  json["place"] = placeOrNull(trace, finding.place);
  addMoment(json, trace, finding.at);
  Json all = Json::array();
  for (const Related &related : finding.related) {
    Json &each = all.emplace_back(Json{{"role", nameOf(related.role)},
                                       {"description", phraseOf(related)},
                                       {"place", placeOrNull(trace, related.place)}});
    addMoment(each, trace, related.moment);
  }
  json["related"] = std::move(all);
  const std::string next = nextCommand(answer, finding);
  json["next"] = next.empty() ? Json() : Json(next);
  return json;
}

Json findingsJson(const Answer &answer, const std::vector<Finding> &findings) {
  Json all = Json::array();
  for (const Finding &finding : findings)
    all.push_back(findingJson(answer, finding));
  return all;
}

} // namespace

std::string jsonOf(const Answer &answer) {
  const Verdict &verdict = answer.verdict;
  Json rules = Json::array();
  for (size_t i = 0; i < answer.suppressions.size(); ++i) {
    const Suppression &rule = answer.suppressions[i];
    rules.push_back({{"file", rule.file},
                     {"line", rule.line},
                     {"pattern", rule.pattern},
                     {"suppressed", verdict.suppressedByRule[i]}});
  }
  return output::toText({{"trace", answer.tracePath.empty() ? Json() : Json(answer.tracePath)},
                         {"errors", findingsJson(answer, verdict.errors)},
                         {"possible", findingsJson(answer, verdict.possible)},
                         {"suppressed", verdict.suppressed},
                         {"rules", std::move(rules)},
                         {"gaps", verdict.gaps}});
}

} // namespace memreel::errors
