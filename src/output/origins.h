// The answers of `origin`, `crash` and `diff`.
#pragma once

#include "names/names.h"
#include "query/crash/crash.h"
#include "query/diff/diff.h"
#include "query/question.h"

namespace memreel::output {

/// `command` is what asked, without --follow and --limit, for the lines that say how to go on.
std::string originText(const names::Names &names, const query::Question &question, const query::Trail &trail,
                       const std::vector<std::string> &command);
std::string originJson(const Trace &trace, const query::Question &question, const query::Trail &trail);

/// `others` are the streams that a signal also stopped.
std::string crashText(const names::Names &names, const query::Crash &crash, std::span<const Stream *const> others,
                      const std::vector<std::string> &command);
std::string crashJson(const Trace &trace, const query::Crash *crash, std::span<const Stream *const> others);
std::string noCrashText(const Trace &trace);

struct ComparedRuns {
  query::Runs names;
  std::array<std::string, 2> paths;
  const query::DiffOptions &options;
};
std::string diffText(const ComparedRuns &runs, const query::Comparison &comparison);
std::string diffJson(const ComparedRuns &runs, const query::Comparison &comparison);

// What the text and the JSON have in common.
/// "SIGSEGV", or "signal 99".
std::string signalName(uint32_t signal);
/// By its type, if that is known.
std::string hopValue(const query::Hop &hop);
std::string actionValue(const query::RunAction &action);
/// What --follow takes to reach an entry's inputs, up to the number of the input: "" or "2,1,".
std::string choicesBefore(const query::Trail &trail, size_t entry);

// For the text of each.
std::string trailLines(const names::Names &names, const query::Trail &trail, const std::vector<std::string> &command);
std::string misuseLines(const names::Names &names, std::span<const query::Misuse> misuses);
std::string uncheckedLines(std::span<const std::string> sentences);
/// As stackLines, for what need not be an access.
std::string locationLines(const names::Names &names, const SourceLocation *location, const CallStack &stack = {});

} // namespace memreel::output
