#include "errors/answer/answer.h"
#include "errors/moments.h"
#include "output/json.h"
#include "support/text.h"

#include <filesystem>
#include <fmt/core.h>

namespace memreel::errors {
namespace {

using output::Json;
using Path = std::filesystem::path;

constexpr std::string_view kRoot = "SRCROOT";

/// SARIF takes single braces for placeholders.
Json message(std::string_view text) {
  return {{"text", support::replaceAll(support::replaceAll(text, "{", "{{"), "}", "}}")}};
}

std::string uriPath(const Path &path) {
  std::string uri;
  for (const unsigned char byte : path.native()) {
    const bool isPlain = byte < 0x80 && (std::isalnum(byte) != 0 || support::contains("/-._~", std::string(1, byte)));
    uri += isPlain ? std::string(1, byte) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

class SarifWriter {
public:
  explicit SarifWriter(const Answer &answer) : answer_(answer) {}

  Json run() const {
    Json rules = Json::array();
    for (size_t index = 0; index < kKindCount; ++index) {
      const auto kind = static_cast<Kind>(index);
      rules.push_back({{"id", nameOf(kind)}, {"shortDescription", message(titleOf(kind))}});
    }
    Json results = Json::array();
    for (const auto *findings : {&answer_.verdict.errors, &answer_.verdict.possible})
      for (const Finding &finding : *findings)
        results.push_back(result(finding));
    Json notifications = Json::array();
    for (const std::string &gap : answer_.verdict.gaps)
      notifications.push_back({{"level", "warning"}, {"message", message(gap)}});

    Json json;
    json["tool"]["driver"] = {{"name", "memreel"}, {"version", MEMREEL_VERSION}, {"rules", std::move(rules)}};
    json["invocations"].push_back({{"executionSuccessful", true}, {"toolExecutionNotifications", notifications}});
    json["originalUriBaseIds"][std::string(kRoot)]["uri"] = "file://" + uriPath(root_ / "");
    json["results"] = std::move(results);
    return json;
  }

private:
  Json artifact(const SourceLocation &location) const {
    const Path path = (root_ / location.directory / location.file).lexically_normal();
    const Path relative = path.lexically_relative(root_);
    if (relative.empty() || *relative.begin() == "..")
      return {{"uri", "file://" + uriPath(path)}};
    return {{"uri", uriPath(relative)}, {"uriBaseId", kRoot}};
  }

  Json place(const SourceLocation *location) const {
    Json json = Json::object();
    if (location && !location->file.empty()) {
      Json &physical = json["physicalLocation"];
      physical["artifactLocation"] = artifact(*location);
      if (location->line != 0)
        physical["region"]["startLine"] = location->line;
      if (location->line != 0 && location->column != 0)
        physical["region"]["startColumn"] = location->column;
    }
    if (location && !location->function.empty())
      json["logicalLocations"].push_back({{"fullyQualifiedName", location->function}, {"kind", "function"}});
    return json;
  }

  Json stack(const Moment &moment, const std::string &phrase) const {
    const Stream *stream = streamOf(answer_.names.trace(), moment);
    Json frames = Json::array();
    for (const SourceLocation *frame : moment.stack.frames) {
      Json &json = frames.emplace_back(Json{{"location", place(frame)}});
      if (stream)
        json["threadId"] = stream->thread;
    }
    return {{"message", message(phrase)}, {"frames", std::move(frames)}};
  }

  Json result(const Finding &finding) const {
    std::string text = fmt::format("{}{}: this {}.", finding.isCertain() ? "" : "possible ", titleOf(finding.kind),
                                   finding.description);
    if (!finding.isCertain())
      text += fmt::format(" Not certain: {}.", finding.doubt);
    Json json{{"ruleId", nameOf(finding.kind)},
              {"ruleIndex", static_cast<size_t>(finding.kind)},
              {"level", finding.isCertain() ? "error" : "note"},
              {"message", message(text)},
              {"occurrenceCount", finding.count}};
    json["locations"].push_back(place(leadingFrame(finding.at)));
    // A log may hold no two equal stacks or related locations in one result, so each is numbered.
    json["stacks"].push_back(stack(finding.at, finding.description));
    for (size_t i = 0; i < finding.related.size(); ++i) {
      const Related &related = finding.related[i];
      Json location = place(leadingFrame(related.moment));
      location["id"] = i + 1;
      location["message"] = message(phraseOf(related));
      json["relatedLocations"].push_back(std::move(location));
      json["stacks"].push_back(stack(related.moment, fmt::format("{}: {}", i + 1, phraseOf(related))));
    }
    if (finding.at.position)
      json["properties"]["position"] = finding.at.position->toString();
    if (const std::string next = nextCommand(answer_, finding); !next.empty())
      json["properties"]["next"] = next;
    return json;
  }

  const Answer &answer_;
  Path root_ = std::filesystem::current_path();
};

} // namespace

std::string sarifOf(const Answer &answer) {
  Json log{{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"}, {"version", "2.1.0"}};
  log["runs"].push_back(SarifWriter(answer).run());
  return output::toText(log);
}

} // namespace memreel::errors
