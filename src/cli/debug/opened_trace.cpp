#include "cli/debug/opened_trace.h"

#include "debugger/values/value_text.h"
#include "output/text.h"

#include <fmt/core.h>

namespace memreel::cli {

OpenedTrace::OpenedTrace(LocatingOptions options)
    : options_(std::move(options)), inquiry_(options_), debuggee_(inquiry_.names(), inquiry_.memory()) {
  debuggee_.symbols.requireDebugInfo();
}

void addOptionalWords(Arguments &arguments, const std::string &name, std::vector<std::string> &words,
                      const std::string &help) {
  arguments.option(name.substr(0, name.find('.')), name.ends_with("...") ? "..." : "", help, "some text",
                   [&words](const std::string &word) {
                     words.push_back(word);
                     return !word.empty();
                   });
}

std::string callText(const SourceLocation &location, const std::vector<debugger::NamedText> &arguments) {
  std::string list;
  for (const debugger::NamedText &argument : arguments)
    list += fmt::format("{}{}={}", list.empty() ? "" : ", ", argument.name, argument.text);
  return output::printable(fmt::format("{} ({})", debugger::shortTypeName(location.function), list));
}

std::string frameText(const debugger::Context &context) {
  const SourceLocation &location = *context.frame().location;
  return callText(location, debugger::briefArguments(context)) +
         (location.file.empty() ? "" : fmt::format(" at {}:{}", output::printable(location.file), location.line));
}

std::string variableLines(const debugger::Context &context, const std::vector<debugger::NamedValue> &variables,
                          std::string_view indent) {
  std::string text;
  for (const debugger::NamedValue &variable : variables)
    text += fmt::format("{}{}\n", indent, output::printable(variable.name + " = " + textOf(context, variable.value)));
  return text;
}

} // namespace memreel::cli
