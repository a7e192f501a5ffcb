#include "errors/answer/answer.h"
#include "errors/moments.h"
#include "output/text.h"

#include <algorithm>
#include <fmt/core.h>

namespace memreel::errors {
namespace {

constexpr const char *kAccessesToList = "10";

std::string_view defaultPhrase(Role role) {
  switch (role) {
  case Role::Allocation:
    return "allocated";
  case Role::Release:
    return "released";
  case Role::Declaration:
    return "declared";
  case Role::ScopeEnd:
    return "went out of scope";
  case Role::Hit:
    return "what it hit was made";
  case Role::Origin:
    return "the bytes were made";
  case Role::Copy:
    return "the bytes were copied";
  case Role::Lost:
    return "the last pointer was lost";
  case Role::EarlierAccess:
    return "the earlier access";
  case Role::HeldLock:
  case Role::EarlierHeldLock:
  case Role::Acquisition:
    return "a lock was taken";
  case Role::Spawn:
    return "the thread was started";
  }
  return {};
}

} // namespace

std::string phraseOf(const Related &related) {
  return related.description.empty() ? std::string(defaultPhrase(related.role)) : related.description;
}

/// Bytes go by their address, which means the same wherever a name is out of scope or its block is gone.
std::string nextCommand(const Answer &answer, const Finding &finding) {
  const auto lost = std::ranges::find(finding.related, Role::Lost, &Related::role);
  const Moment &moment = lost != finding.related.end() && lost->moment.position ? lost->moment : finding.at;
  const Stream *stream = streamOf(answer.names.trace(), moment);
  if (answer.tracePath.empty() || !stream)
    return {};
  const std::string position = moment.position->toString();
  if (!finding.place || finding.place->size == 0 || finding.kind == Kind::LockOrder || finding.kind == Kind::Leak)
    return output::commandLine({"memreel", "stack", answer.tracePath, "--at", position, "--locals"});
  const std::string bytes = fmt::format("{:#x}:{}", finding.place->address, finding.place->size);
  return output::commandLine(
      {"memreel", "history", answer.tracePath, bytes, "--at", position, "--last", kAccessesToList});
}

} // namespace memreel::errors
