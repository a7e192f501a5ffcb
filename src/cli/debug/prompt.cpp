// The table of commands, with help and completion.
#include "cli/debug/prompt.h"

#include "cli/console.h"
#include "names/paths.h"
#include "names/spelling.h"
#include "support/numbers.h"
#include "support/text.h"

#include <algorithm>
#include <fmt/core.h>

namespace memreel::cli {

using namespace debugger;
using enum Direction;

Prompt::Prompt(OpenedTrace &trace) : trace_(trace), session_(trace.debuggee()) {}

std::span<const Prompt::Command> Prompt::commands() {
  static constexpr auto step = [](Prompt &p, Text count, StepKind kind, Direction direction) {
    p.move(count, [&] { return p.session_.step(kind, direction); });
  };
  static constexpr auto enable = [](Prompt &p, Text numbers, bool isEnabled) {
    p.forEachBreakpoint(numbers, [&](uint32_t number) { p.session_.breakpoints().edit(number).isEnabled = isEnabled; });
  };
  static const Command kCommands[] = {
      {"run", "r",
       [](Prompt &p, Text) {
         p.move("", [&] {
           p.session_.goToStart();
           return p.session_.resume(Forward);
         });
       },
       "Go from the start to the first breakpoint, or to the end"},
      {"start", "", [](Prompt &p, Text) { p.goTo("start"); }, "Go to the first line"},
      {"continue", "c", [](Prompt &p, Text n) { p.move(n, [&] { return p.session_.resume(Forward); }); },
       "[N]: Go on to the next breakpoint of any thread", true},
      {"next", "n", [](Prompt &p, Text n) { step(p, n, StepKind::Over, Forward); },
       "[N]: Go to the next line, over calls", true},
      {"step", "s", [](Prompt &p, Text n) { step(p, n, StepKind::Into, Forward); },
       "[N]: Go to the next line, into calls", true},
      {"finish", "fin", [](Prompt &p, Text) { p.finish(Forward); }, "Go to where the selected frame returns", true},
      {"reverse-continue", "rc", [](Prompt &p, Text n) { p.move(n, [&] { return p.session_.resume(Backward); }); },
       "[N]: Go back to the previous breakpoint", true},
      {"reverse-next", "rn", [](Prompt &p, Text n) { step(p, n, StepKind::Over, Backward); },
       "[N]: Go back a line, over calls", true},
      {"reverse-step", "rs", [](Prompt &p, Text n) { step(p, n, StepKind::Into, Backward); },
       "[N]: Go back a line, into calls", true},
      {"reverse-finish", "rf", [](Prompt &p, Text) { p.finish(Backward); }, "Go back to the call of the selected frame",
       true},
      {"advance", "", [](Prompt &p, Text where) { p.advance(where); }, "WHERE: Go on to a line or a function"},
      {"goto", "", [](Prompt &p, Text where) { p.goTo(where); }, "POS|MARK|start|end: Go to a position"},
      {"break", "b", [](Prompt &p, Text text) { p.addBreakpoint(text, false); },
       "[LINE|FILE:LINE|FUNCTION] [if COND]: Stop there"},
      {"tbreak", "tb", [](Prompt &p, Text text) { p.addBreakpoint(text, true); }, "WHERE [if COND]: Stop there once"},
      {"watch", "", [](Prompt &p, Text text) { p.addWatch(text, Watch::Trigger::Change); },
       "EXPR [if COND]: Stop where a write changes those bytes"},
      {"rwatch", "", [](Prompt &p, Text text) { p.addWatch(text, Watch::Trigger::Read); },
       "EXPR: Stop where they are read"},
      {"awatch", "", [](Prompt &p, Text text) { p.addWatch(text, Watch::Trigger::Access); },
       "EXPR: Stop where they are read or written"},
      {"condition", "", [](Prompt &p, Text text) { p.setCondition(text); },
       "N [COND]: Change a breakpoint's condition"},
      {"delete", "d",
       [](Prompt &p, Text numbers) {
         p.forEachBreakpoint(numbers, [&](uint32_t n) { p.session_.breakpoints().remove(n); });
       },
       "[N...]: Delete breakpoints"},
      {"disable", "dis", [](Prompt &p, Text numbers) { enable(p, numbers, false); }, "[N...]: Pass over breakpoints"},
      {"enable", "", [](Prompt &p, Text numbers) { enable(p, numbers, true); }, "[N...]: Stop at them again"},
      {"backtrace", "bt", [](Prompt &p, Text text) { p.backtrace(text); }, "[full] [N]: List the frames"},
      {"where", "", [](Prompt &p, Text text) { p.backtrace(text); }, "The same as backtrace"},
      {"frame", "f", [](Prompt &p, Text number) { p.selectFrame(number); }, "[N]: Select a frame"},
      {"up", "", [](Prompt &p, Text count) { p.moveFrame(count, 1); }, "[N]: Select the caller", true},
      {"down", "", [](Prompt &p, Text count) { p.moveFrame(count, -1); }, "[N]: Select the callee", true},
      {"thread", "t", [](Prompt &p, Text number) { p.selectThread(number); }, "[N]: Select a thread"},
      {"print", "p", [](Prompt &p, Text text) { p.printValue(text); }, "[/x] EXPR: Print a C expression"},
      {"display", "", [](Prompt &p, Text text) { p.display(text); }, "[/x] EXPR: Print it after each move"},
      {"undisplay", "",
       [](Prompt &p, Text n) { n.empty() ? p.displays_.clear() : void(p.displays_.erase(numberIn(n, 0))); },
       "[N]: Print it no more"},
      {"whatis", "", [](Prompt &p, Text text) { p.printType(text, false); }, "EXPR|TYPE: Print the type's short name"},
      {"ptype", "", [](Prompt &p, Text text) { p.printType(text, true); },
       "EXPR|TYPE: Print its full name and its fields"},
      {"info", "i", [](Prompt &p, Text what) { p.info(what); }, "locals|args|breakpoints|threads|position"},
      {"list", "l", [](Prompt &p, Text where) { p.list(where); }, "[WHERE]: Print source lines", true},
      {"who", "", [](Prompt &p, Text text) { p.ask("who", text, true); }, "EXPR: Find the last write to it"},
      {"origin", "", [](Prompt &p, Text text) { p.ask("origin", text, true); },
       "EXPR: Follow its value back to what made it"},
      {"errors", "", [](Prompt &p, Text text) { p.ask("errors", text, false); },
       "[OPTIONS]: List the errors of the run"},
      {"crash", "", [](Prompt &p, Text text) { p.ask("crash", text, false); }, "[OPTIONS]: Explain the crash"},
      {"output", "", [](Prompt &p, Text text) { p.ask("output", text, false); }, "[TEXT]: Find where it was printed"},
      {"set", "", [](Prompt &p, Text text) { p.set(text); }, "step-libraries on|off: Step into system headers too"},
      {"help", "h", [](Prompt &, Text name) { help(name); }, "[COMMAND]: List the commands"},
      {"quit", "q", [](Prompt &p, Text) { p.hasQuit_ = true; }, "Leave"},
  };
  return kCommands;
}

const Prompt::Command &Prompt::findCommand(Text word) {
  std::vector<std::string> all;
  std::vector<std::string> starting;
  for (const Command &command : commands()) {
    if (word == command.name || word == command.shortName)
      return command;
    all.emplace_back(command.name);
    if (command.name.starts_with(word))
      starting.emplace_back(command.name);
  }
  if (starting.size() == 1)
    return findCommand(starting[0]);
  const std::vector<std::string> near = starting.empty() ? names::nearestTo(word, all) : starting;
  throw Error(fmt::format("there is no command '{}'; {}", word,
                          near.empty() ? "`help` lists them" : "did you mean " + names::listed(near) + "?"));
}

Prompt::Text Prompt::takeWord(Text &text) {
  const size_t end = std::min(text.find_first_of(" \t"), text.size());
  return std::exchange(text, support::trim(text.substr(end))).substr(0, end);
}

uint64_t Prompt::numberIn(Text text, uint64_t ifEmpty) {
  const std::optional<uint64_t> number = text.empty() ? ifEmpty : support::parseNumber(text);
  if (!number || *number > UINT32_MAX)
    throw Error(fmt::format("expected a number, not '{}'", text));
  return *number;
}

void Prompt::run(Text line) {
  const std::string repeated = std::exchange(repeated_, {});
  line = support::trim(line).empty() ? Text(repeated) : support::trim(line);
  if (line.empty() || line.starts_with('#'))
    return;
  const size_t end = std::max<size_t>(std::min(line.find_first_not_of("abcdefghijklmnopqrstuvwxyz-"), line.size()), 1);
  const Command &command = findCommand(line.substr(0, end));
  command.run(*this, support::trim(line.substr(end)));
  if (command.repeats)
    repeated_ = command.name == "list" ? command.name : line;
  warnOfDoubts(trace_.takeDoubts());
}

void Prompt::help(Text name) {
  for (const Command &command : name.empty() ? commands() : std::span(&findCommand(name), 1))
    print(fmt::format("{:<17}{:<5}{}\n", command.name, command.shortName, command.usage));
}

std::vector<std::string> Prompt::complete(Text line) {
  const size_t start = line.find_last_of(" \t()[]*&!,.>+=/") + 1;
  const Text word = line.substr(start);
  const Text before = line.substr(0, start);
  std::set<std::string> all;
  const Context context = session_.context();
  if (before.empty()) {
    for (const Command &command : commands())
      all.emplace(command.name);
  } else if (before == "info " || before == "i ") {
    all = {"args", "breakpoints", "locals", "position", "threads"};
  } else if (before.ends_with('.') || before.ends_with("->")) {
    const Text path = before.substr(0, before.size() - (before.ends_with('.') ? 1 : 2));
    const names::Type *type = parse(path.substr(path.find_last_of(" (*&!,+=") + 1)).evaluate(context).type;
    const std::vector<std::string> fields = names::fieldNames(type->element ? *type->element : *type);
    all.insert(fields.begin(), fields.end());
  } else if (Text rest = before; std::ranges::count(std::array<Text, 4>{"break", "tbreak", "advance", "list"},
                                                    findCommand(takeWord(rest)).name) &&
                                 rest.empty()) {
    context.symbols().forEachLocation([&](const SourceLocation &location) { all.emplace(location.function); });
  } else {
    all = context.symbols().globalNames(context.stream().process);
    for (const auto &variables : {context.arguments(), context.locals()})
      for (const NamedValue &variable : variables)
        all.insert(variable.name);
  }
  std::erase_if(all, [&](const std::string &name) { return !name.starts_with(word); });
  return {all.begin(), all.end()};
}

} // namespace memreel::cli
