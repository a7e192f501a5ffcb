// The commands that show something, and move nowhere.
#include "cli/console.h"
#include "cli/debug/prompt.h"
#include "debugger/values/value_text.h"
#include "names/spelling.h"
#include "output/text.h"
#include "support/subprocess.h"

#include <filesystem>
#include <fmt/core.h>
#include <sys/wait.h>

namespace memreel::cli {
namespace {

using namespace debugger;
using output::printable;

constexpr uint32_t kListedLines = 10;

} // namespace

Expression Prompt::parse(Text text) {
  return {std::string(text), trace_.debuggee().symbols, session_.context().frame().function};
}

std::string Prompt::valueText(Text text) {
  const Text letter = text.starts_with('/') ? takeWord(text) : "/d";
  if (letter != "/x" && letter != "/d")
    throw Error(fmt::format("there is no format '{}'; use /x, or a cast", letter));
  const Context context = session_.context();
  return printable(textOf(context, parse(text).evaluate(context), {.isHexadecimal = letter == "/x"}));
}

void Prompt::printValue(Text text) {
  const std::string value = valueText(text);
  print(fmt::format("${} = {}\n", ++valueCount_, value));
}

void Prompt::printType(Text text, bool isFull) {
  const Context context = session_.context();
  const names::Type *type =
      context.findLocal(text) ? nullptr : parseType(text, context.symbols(), context.frame().function);
  type = type ? type : parse(text).evaluate(context).type;
  print(fmt::format("type = {}\n", printable(isFull ? type->name : shortTypeName(type->name))));
  for (const names::Field &field : (type->element ? type->element : type)->fields)
    if (isFull)
      print(printable(fmt::format("    {} {};", field.type->name, field.name)) + '\n');
}

void Prompt::display(Text text) {
  if (!text.empty()) {
    valueText(text);
    displays_.emplace(displays_.empty() ? 1 : displays_.rbegin()->first + 1, text);
  }
  showDisplays();
}

void Prompt::showDisplays() {
  for (const auto &[number, text] : displays_) {
    std::string value;
    try {
      value = valueText(text);
    } catch (const Error &) {
      continue; // it is out of scope
    }
    print(fmt::format("{}: {} = {}\n", number, printable(text), value));
  }
}

void Prompt::backtrace(Text text) {
  const bool isFull = names::take(text, "full");
  const std::vector<Frame> &frames = session_.frames();
  const size_t count = std::min<size_t>(frames.size(), numberIn(support::trim(text), UINT32_MAX));
  for (size_t index = 0; index < count; ++index) {
    trace_.debuggee().execution.poll();
    const Context context = session_.context().in(frames[index]);
    print(fmt::format("#{:<2} {}\n{}", index, frameText(context),
                      isFull ? variableLines(context, context.locals(), "        ") : ""));
  }
  if (count < frames.size() || session_.isStackCut())
    print(count < frames.size() ? "(more frames follow)\n" : "(the trace does not have the outer frames)\n");
}

void Prompt::info(Text what) {
  const Context context = session_.context();
  const auto asks = [&](Text topic) { return !what.empty() && topic.starts_with(what); };
  if (asks("locals") || asks("args")) {
    const std::vector<NamedValue> variables = asks("locals") ? context.locals() : context.arguments();
    print(variables.empty() ? asks("locals") ? "No locals.\n" : "No arguments.\n"
                            : variableLines(context, variables, ""));
  } else if (asks("breakpoints") || asks("watchpoints")) {
    listBreakpoints();
  } else if (asks("threads")) {
    listThreads();
  } else if (asks("position")) {
    print(fmt::format("{} in thread {}, {} the access or call of that tick\n", context.moment().position().toString(),
                      context.stream().thread, context.moment().order == Moment::kAtOperation ? "at" : "before"));
  } else {
    throw Error("info takes locals, args, breakpoints, threads or position");
  }
}

void Prompt::listBreakpoints() {
  if (session_.breakpoints().all().empty())
    print("No breakpoints or watchpoints.\n");
  for (const auto &[number, breakpoint] : session_.breakpoints().all())
    print(printable(fmt::format("{:<3} {}{}{}", number,
                                breakpoint.place ? "break " + output::describe(breakpoint.place->location())
                                                 : "watch " + breakpoint.watch.value().expression,
                                breakpoint.condition ? " if " + breakpoint.condition->text() : "",
                                breakpoint.isEnabled ? "" : " (disabled)")) +
          '\n');
}

void Prompt::listThreads() {
  for (const ThreadPlace &thread : session_.threads()) {
    const bool isSelected = thread.stream->thread == session_.context().stream().thread;
    print(fmt::format(
        "{} {:<3} {:<10} {}\n", isSelected ? '*' : ' ', thread.stream->thread, thread.moment.position().toString(),
        frameText(isSelected ? session_.context().in(session_.frames().front()) : session_.contextOf(thread))));
  }
}

void Prompt::printSourceLine(const SourceLocation &location) {
  nextListed_.reset();
  const std::optional<std::string> text = trace_.debuggee().names.sourceLine(location);
  print(fmt::format("{}\t{}\n", location.line,
                    printable(text ? support::replaceAll(*text, "\t", "    ") : "in " + std::string(location.file))));
}

void Prompt::list(Text where) {
  SourceLocation next =
      !where.empty() ? placeOf(where).location() : nextListed_.value_or(*session_.context().frame().location);
  if (!where.empty() || !nextListed_)
    next.line -= std::min(next.line - 1, kListedLines / 2);
  uint32_t count = 0;
  for (; count < kListedLines && trace_.debuggee().names.sourceLine(next); ++count, ++next.line)
    printSourceLine(next);
  nextListed_ = next;
  if (count == 0)
    throw Error(fmt::format("{} has no line {} that can be shown", next.file, next.line));
}

void Prompt::ask(const std::string &command, Text words, bool takesLocation) {
  using support::operator+;
  support::Words line = {std::filesystem::read_symlink("/proc/self/exe"), command,
                         std::filesystem::absolute(trace_.path())};
  if (takesLocation) {
    // The command sees the innermost frame as of a whole tick, so it is given the bytes that the selected frame means.
    const Context context = session_.context();
    const Value value = parse(words).evaluate(context);
    const scan::Instant now = context.instant();
    const Position at{now.stream, now.tick - (now.tick > 0)};
    line = line +
           support::Words{"--at", at.toString(), "--",
                          value.address ? fmt::format("{:#x}:{}", *value.address, value.size()) : std::string(words)};
  } else {
    line = line + support::splitCommand(words);
  }
  const pid_t child = support::start(line, {}, [] { return true; });
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
}

void Prompt::set(Text text) {
  if (takeWord(text) != "step-libraries" || (text != "on" && text != "off"))
    throw Error("a recording cannot be changed; the one setting is `set step-libraries on|off`");
  session_.stepsIntoLibraries = text == "on";
}

} // namespace memreel::cli
