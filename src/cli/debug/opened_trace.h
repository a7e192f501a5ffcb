// A trace as the debugger's commands open it, and the text that they all print.
#pragma once

#include "cli/locating.h"
#include "debugger/searches/calls.h"

namespace memreel::cli {

class OpenedTrace {
public:
  /// Throws Error if the trace has no debug information.
  explicit OpenedTrace(LocatingOptions options);

  const std::string &path() const { return options_.reading.path; }
  debugger::Debuggee &debuggee() { return debuggee_; }
  /// The reasons why answers may be wrong that have come up since the last call.
  std::vector<std::string> takeDoubts() { return std::exchange(debuggee_.newDoubts, {}); }

private:
  LocatingOptions options_;
  Inquiry inquiry_;
  debugger::Debuggee debuggee_;
};

/// A positional argument that may be left out. If its name ends in "...", it may be given many times.
void addOptionalWords(Arguments &arguments, const std::string &name, std::vector<std::string> &words,
                      const std::string &help);

// All of these are ready for a terminal.
/// "fail (which=0x4010 <job>, code=42)".
std::string callText(const SourceLocation &location, const std::vector<debugger::NamedText> &arguments);
/// The same, with " at case.c:4".
std::string frameText(const debugger::Context &context);
/// A line "name = value" for each.
std::string variableLines(const debugger::Context &context, const std::vector<debugger::NamedValue> &variables,
                          std::string_view indent);

} // namespace memreel::cli
