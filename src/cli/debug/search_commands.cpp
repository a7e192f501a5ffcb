// print, calls, stack and output.
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/debug/opened_trace.h"
#include "cli/listing.h"
#include "debugger/searches/passes.h"
#include "debugger/searches/program_output.h"
#include "debugger/session/session.h"
#include "debugger/values/value_text.h"
#include "output/text.h"

#include <fmt/core.h>

namespace memreel::cli {
namespace {

using namespace debugger;
using output::jsonString;
using output::printable;

constexpr std::string_view kUndecided = "  (the condition needs a value that the trace lacks)";

template <class Items, class Format>
std::string jsonList(const Items &items, const Format &format) {
  std::string text;
  for (const auto &item : items)
    text += (text.empty() ? "" : ",") + format(item);
  return "[" + text + "]";
}

std::string locationKeys(const SourceLocation &location) {
  return fmt::format(R"("function":{},"file":{},"line":{})", jsonString(location.function), jsonString(location.file),
                     location.line);
}

std::string namedJson(const NamedText &named) {
  return fmt::format(R"({{"name":{},"text":{}}})", jsonString(named.name), jsonString(named.text));
}

/// The options and the list that `print`, `calls` and `output` have in common.
class SearchCommand {
public:
  explicit SearchCommand(Arguments &arguments) : arguments_(arguments) {
    addReadingOptions(arguments, options_.reading);
  }

  /// After the command's own options.
  void parse() {
    addFilters(arguments_, scope.filters);
    addIndexOption(arguments_, options_);
    listing_.addOptions(arguments_);
    arguments_.parse();
    const scan::FilterOptions &filters = scope.filters;
    if (filters.reads || filters.writes || !filters.addresses.empty() || !filters.locations.empty())
      throw arguments_.usageError("--address, --reads and --writes choose accesses, and this command lists none");
    scope.wantsStacks = listing_.style().withStacks;
    trace_.emplace(options_);
  }

  Debuggee &debuggee() { return trace_.value().debuggee(); }
  bool isJson() const { return options_.reading.json; }
  void begin(std::string_view key) { listing_.begin(isJson(), isJson() ? fmt::format(R"({{"{}":[)", key) : ""); }

  /// `rest` is the text after the position, or the further keys of JSON. Returns whether more are wanted.
  bool add(const Sighting &sighting, const std::string &rest, bool isUndecided = false) {
    undecided_ += isUndecided;
    const std::string position = sighting.time.moment.position().toString();
    if (isJson()) {
      const std::string stack =
          jsonList(sighting.stack, [](const SourceLocation *at) { return "{" + locationKeys(*at) + "}"; });
      return listing_.add(fmt::format(R"({{"pos":"{}","thread":{},"pid":{},{},{}{}{}}})", position,
                                      sighting.stream->thread, sighting.stream->pid, locationKeys(*sighting.location),
                                      rest, isUndecided ? R"(,"undecided":true)" : "",
                                      scope.wantsStacks ? R"(,"stack":)" + stack : ""));
    }
    const bool hasThreads = debuggee().trace.streams().size() > 1;
    std::string text =
        fmt::format("{:<10} {}{}{}", position, hasThreads ? fmt::format("T{} ", sighting.stream->thread) : "", rest,
                    isUndecided ? kUndecided : "");
    for (size_t frame = 1; frame < sighting.stack.size(); ++frame)
      text += "\n    from " + printable(output::describe(*sighting.stack[frame]));
    return listing_.add(std::move(text));
  }

  int finish(std::string_view ifNone) {
    if (undecided_ > 0)
      debuggee().doubt(
          fmt::format("the condition needs a value that the trace lacks at {} of those listed", undecided_));
    return listing_.finish(trace_.value().takeDoubts(), ifNone);
  }

  SearchScope scope;

private:
  Arguments &arguments_;
  LocatingOptions options_;
  Listing listing_;
  std::optional<OpenedTrace> trace_;
  uint64_t undecided_ = 0;
};

std::optional<Expression> parseCondition(const std::optional<std::string> &text, Debuggee &debuggee,
                                         const CodePlace &place) {
  return text ? std::optional(Expression(*text, debuggee.symbols, place.anyFunction())) : std::nullopt;
}

int runPrint(Arguments &arguments) {
  SearchCommand command(arguments);
  std::string where;
  std::vector<std::string> texts;
  std::optional<std::string> conditionText;
  arguments.positional("WHERE", where, "FILE:LINE, or a function");
  addOptionalWords(arguments, "EXPR...", texts, "C expressions, each as one word");
  arguments.text("--if", "COND", "Only where this C expression holds", conditionText);
  arguments.example("memreel print trace.reel parse.c:120 depth 'token->text' --if 'depth > 3'");
  command.parse();

  Debuggee &debuggee = command.debuggee();
  const CodePlace place(debuggee.symbols, where);
  if (place.movedFrom())
    warn(fmt::format("line {} has no code of its own, so this is line {}", *place.movedFrom(), place.location().line));
  std::vector<Expression> expressions;
  expressions.reserve(texts.size());
  for (const std::string &text : texts)
    expressions.emplace_back(text, debuggee.symbols, place.anyFunction());
  const std::optional<Expression> condition = parseCondition(conditionText, debuggee, place);

  command.begin("hits");
  findPasses(debuggee, place, expressions, condition ? &*condition : nullptr, command.scope, [&](const Pass &pass) {
    std::string values;
    for (size_t i = 0; i < texts.size(); ++i)
      values += command.isJson() ? fmt::format(R"({}{{"expression":{},"text":{}}})", i ? "," : "", jsonString(texts[i]),
                                               jsonString(pass.values[i]))
                                 : fmt::format("{}{} = {}", i ? ", " : "  ", texts[i], pass.values[i]);
    return command.add(pass.sighting,
                       command.isJson() ? fmt::format(R"("values":[{}])", values)
                                        : printable(output::describe(*pass.sighting.location) + values),
                       pass.isUndecided);
  });
  return command.finish(condition ? "the run never came there with that condition true" : "the run never came there");
}

std::string callJson(const Call &call) {
  return fmt::format(R"("depth":{},"inlined":{},"end":{},"unwound":{},"arguments":{},"result":{})", call.level,
                     call.isInlined, call.end ? jsonString(call.end->toString()) : "null", call.wasUnwound,
                     jsonList(call.arguments, namedJson),
                     call.result ? fmt::format(R"({{"text":{}}})", jsonString(*call.result)) : "null");
}

std::string callLine(const Call &call) {
  constexpr uint32_t kMaxIndent = 40;
  const std::string_view ending = !call.end         ? "  (never returns)"
                                  : call.wasUnwound ? "  (unwound)"
                                  : call.isInlined  ? "  (inlined)"
                                                    : "";
  return fmt::format("{:{}}{}{}{}{}", "", 2 * std::min(call.level, kMaxIndent),
                     call.level > kMaxIndent ? fmt::format("[{}] ", call.level) : "",
                     callText(*call.sighting.location, call.arguments),
                     call.result ? " = " + printable(*call.result) : "", ending);
}

int runCalls(Arguments &arguments) {
  SearchCommand command(arguments);
  std::vector<std::string> function;
  std::optional<std::string> conditionText;
  std::optional<uint32_t> levels;
  addOptionalWords(arguments, "FUNCTION", function, "Only its calls; may be a glob (default: the tree of all calls)");
  arguments.text("--if", "COND", "Only calls of FUNCTION whose arguments meet this C expression", conditionText);
  arguments.number("--depth", "List N levels of the tree, from the outermost or from each call of FUNCTION", 1,
                   UINT32_MAX, [&](uint64_t count) { levels = count; });
  arguments.example("memreel calls trace.reel insert --if 'key == 42'");
  command.parse();
  if (conditionText && function.empty())
    throw arguments.usageError("--if needs a FUNCTION, whose arguments it tests");

  Debuggee &debuggee = command.debuggee();
  const std::optional<CodePlace> place =
      function.empty() ? std::nullopt : std::optional(CodePlace(debuggee.symbols, function[0]));
  if (place && !place->isFunction())
    throw arguments.usageError("calls takes a function; for a line, use `memreel print`");
  const std::optional<Expression> condition = place ? parseCondition(conditionText, debuggee, *place) : std::nullopt;
  const CallQuery query{place ? &*place : nullptr, condition ? &*condition : nullptr,
                        levels.value_or(place ? 1 : UINT32_MAX)};
  command.begin("calls");
  findCalls(debuggee, query, command.scope, [&](const Call &call) {
    return command.add(call.sighting, command.isJson() ? callJson(call) : callLine(call), call.isUndecided);
  });
  return command.finish("no call matches");
}

int runOutput(Arguments &arguments) {
  SearchCommand command(arguments);
  std::vector<std::string> wanted;
  addOptionalWords(arguments, "TEXT", wanted, "Only the lines that hold this text");
  arguments.example("memreel output trace.reel 'total=41'");
  command.parse();

  command.begin("matches");
  findOutputLines(command.debuggee(), command.scope, wanted.empty() ? "" : wanted[0], [&](const PrintedPiece &line) {
    const std::string_view text = std::string_view(line.text).substr(0, line.text.size() - line.text.ends_with('\n'));
    return command.add(line.sighting,
                       command.isJson() ? fmt::format(R"("fd":{},"text":{})", line.descriptor, jsonString(line.text))
                                        : printable(fmt::format("{}  {} {}", output::describe(*line.sighting.location),
                                                                line.descriptor == 1 ? "stdout:" : "stderr:", text)));
  });
  return command.finish(
      "no output matches. The trace has what traced code printed with stdio, iostreams or write, but not "
      "what an untraced library printed; `<unseen>` stands for a value that it lacks");
}

std::string frameJson(const Context &context, bool withLocals) {
  const auto variables = [&](const std::vector<NamedValue> &list) {
    return jsonList(list, [&](const NamedValue &each) { return namedJson({each.name, textOf(context, each.value)}); });
  };
  const SourceLocation &location = *context.frame().location;
  return fmt::format(R"({{{},"inlined":{},"arguments":{}{}}})", locationKeys(location), location.inlinedAt != nullptr,
                     variables(context.arguments()), withLocals ? R"(,"locals":)" + variables(context.locals()) : "");
}

struct StackStyle {
  bool isJson = false;
  bool withLocals = false;
  uint64_t limit = 100; // of frames in each thread
};

std::string threadStack(Debuggee &debuggee, const ThreadPlace &thread, scan::Instant now, StackStyle style) {
  auto stack = std::make_shared<Stack>(*debuggee.execution.stackAt(thread.moment));
  stack->instant = now;
  const Context innermost(debuggee, stack);
  std::vector<Frame> frames = stack->frames();
  const size_t more = frames.size() - std::min<size_t>(frames.size(), style.limit);
  frames.resize(frames.size() - more);
  const std::string position = thread.moment.position().toString();
  if (style.isJson)
    return fmt::format(
        R"({{"thread":{},"pid":{},"pos":"{}","frames":{},"frames_left_out":{},"stack_cut":{}}})", thread.stream->thread,
        thread.stream->pid, position,
        jsonList(frames, [&](const Frame &frame) { return frameJson(innermost.in(frame), style.withLocals); }), more,
        stack->isCut);
  std::string text = fmt::format("Thread {}, at {}\n", thread.stream->thread, position);
  for (size_t index = 0; index < frames.size(); ++index) {
    const Context context = innermost.in(frames[index]);
    text += fmt::format("#{:<2} {}\n{}", index, frameText(context),
                        style.withLocals ? variableLines(context, context.locals(), "        ") : "");
  }
  if (more > 0)
    text += fmt::format("and {}; --limit shows more\n", output::counted(more, "outer frame"));
  return text + (stack->isCut ? "and outer frames that the trace does not have\n" : "");
}

int runStack(Arguments &arguments) {
  LocatingOptions options;
  std::optional<std::string> at;
  std::vector<uint32_t> wanted;
  StackStyle style;
  addReadingOptions(arguments, options.reading);
  arguments.text("--at", "POS", "At this position or mark (default: the crash, or else the end)", at);
  arguments.flag("--locals", style.withLocals, "Add the local variables of each frame");
  arguments.number("--thread", "Only this thread", 1, UINT32_MAX, [&](uint64_t thread) { wanted.push_back(thread); });
  arguments.number("--limit", fmt::format("Only the innermost N frames of each thread (default: {})", style.limit), 1,
                   UINT64_MAX, [&](uint64_t count) { style.limit = count; });
  addIndexOption(arguments, options);
  arguments.example("memreel stack trace.reel --at 1:5230 --locals");
  arguments.parse();
  style.isJson = options.reading.json;

  OpenedTrace trace(options);
  Debuggee &debuggee = trace.debuggee();
  const Moment moment = at ? momentAt(debuggee.names.timeline().resolve(*at)) : finalMoment(debuggee);
  const scan::Instant now = at ? debuggee.execution.stackAt(moment)->instant : scan::kEnd;
  std::vector<ThreadPlace> threads = threadsAt(debuggee, moment, now);
  std::erase_if(threads, [&](const ThreadPlace &thread) {
    return !wanted.empty() && std::ranges::count(wanted, thread.stream->thread) == 0;
  });
  std::ranges::sort(threads, {}, [&](const ThreadPlace &thread) {
    return std::pair(thread.moment != moment, thread.stream->thread);
  });
  std::string text;
  for (const ThreadPlace &thread : threads)
    text += (text.empty() ? "" : style.isJson ? ",\n" : "\n") + threadStack(debuggee, thread, now, style);
  const std::vector<std::string> doubts = trace.takeDoubts();
  print(style.isJson ? fmt::format("{{\"threads\":[\n{}\n],\n\"gaps\":{}}}\n", text, jsonList(doubts, jsonString))
                     : text);
  warnOfDoubts(doubts);
  if (threads.empty())
    say("no such thread is alive at that position");
  return threads.empty() ? kNegativeAnswer : 0;
}

const Registration kPrint({"print", Group::Debugging, 10, "Print expressions each time the run came to a line",
                           runPrint});
const Registration kCalls({"calls", Group::Debugging, 11, "List calls with their arguments and results", runCalls});
const Registration kStack({"stack", Group::Debugging, 12, "Show each thread's frames, with arguments and locals",
                           runStack});
const Registration kOutput({"output", Group::Debugging, 13, "Find where the program printed something", runOutput});

} // namespace
} // namespace memreel::cli
